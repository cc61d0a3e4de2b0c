#include "fieldloom/live/broadcast.hpp"

#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {
namespace {

using core::Value;

constexpr double receipt_interval_s = 0.5;

Value counts_of(const host::Tally::Counts& counts) {
    Value::Map map;
    for (const auto& [name, count] : counts) map.emplace(name, count);
    return map;
}

}  // namespace

Broadcast::Broadcast(const std::string& bus, host::FrameLoop& loop, render::View& program,
                     std::filesystem::path receipt)
    : loop_(loop),
      view_(program),
      receipt_(std::move(receipt)),
      publisher_(loop.device(), {bus, sdk::sample_rate, {{"mix", bus::SoundKind::mix, 2}}}) {}

void Broadcast::begin_frame(double step_s, double skipped_s) {
    room_s_ += std::exchange(step_s_, step_s) + skipped_s;
}

void Broadcast::play(std::span<const float> stereo) {
    // The world rounds its own time to samples, so the two counts may differ by one.
    const std::int64_t frame = std::llround(room_s_ * sdk::sample_rate);
    if (std::abs(frame - next_frame_) > 2) next_frame_ = frame;
    publisher_.play(0, next_frame_, stereo);
    next_frame_ += std::ssize(stereo) / 2;
}

void Broadcast::show(const host::Tally& tally) {
    publisher_.show(view_, room_s_);
    if (room_s_ < next_receipt_s_) return;
    next_receipt_s_ = room_s_ + receipt_interval_s;
    try {
        write_receipt(tally);
    } catch (const core::Failure& problem) {
        // A full disk must not end a broadcast. The last receipt is tried again, and then fails the run.
        core::log(core::Severity::warning, problem.what());
        next_receipt_s_ = room_s_ + 60;
    }
}

void Broadcast::write_receipt(const host::Tally& tally) const {
    if (receipt_.empty()) return;
    const Value::Map program{{"width", view_.setup().width},
                             {"height", view_.setup().height},
                             {"frames", tally.frames},
                             {"device", loop_.device_name()},
                             {"lowerings", counts_of(tally.lowerings)},
                             {"deferrals", counts_of(tally.deferrals)},
                             {"mean_frame_ms", 1000 * tally.total_frame_s / static_cast<double>(tally.frames)},
                             {"worst_frame_ms", 1000 * tally.worst_frame_s}};
    const Value::Map receipt{{"format", 1}, {"program", program}, {"obs", publisher_.receipt()}};
    core::replace_file(receipt_, core::to_json(receipt) + '\n');
}

}  // namespace fieldloom::live
