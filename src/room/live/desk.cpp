#include "fieldloom/room/live/desk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/dsp/response.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::room {
namespace {

constexpr std::size_t most_guests = 16;
constexpr std::size_t bus_rows = 1 + 4 + 2;

/// Each channel that the rig names is a microphone. A source with none named goes in as the mean of all.
void add_inputs(const RigSource& source, const audio::RigCalibration* corrections, audio::dsp::ChainSetup& setup) {
    for (std::size_t channel = 0; channel < std::max<std::size_t>(source.channels.size(), 1); ++channel) {
        audio::dsp::SourceSetup& input = setup.sources.emplace_back();
        input.separate = source.separate;
        input.patch = source.patch;
        input.always_open = source.always_open;
        input.in_mix = source.in_mix;
        input.gain_db = source.gain_db;
        if (channel < source.positions.size()) input.position = source.positions[channel];
        if (corrections == nullptr) continue;
        input.response = audio::dsp::calibrated_response(*corrections, source.name, static_cast<int>(channel));
    }
}

std::vector<std::string> steps_of(const Rig& rig, std::span<const audio::dsp::SourceSetup> inputs) {
    std::vector<std::string> steps;
    if (rig.timing.mode != TimingMode::passive) steps.emplace_back("calls cancelled");
    if (!inputs.front().response.empty()) steps.emplace_back("response corrected");
    if (inputs.front().separate) steps.emplace_back("separated");
    if (!inputs.front().patch.empty()) steps.push_back("patch " + inputs.front().patch.string());
    return steps;
}

}  // namespace

struct Desk::Strip {
    Lane& lane;
    std::size_t first_input;
    std::size_t inputs;
    bool processed;
    std::vector<float> waiting;  ///< Interleaved: the block that leaves, up to the end of the one just aligned.
    std::vector<float> stem;
    std::uint64_t whole_blocks = 0;  ///< A bit for each that was aligned, the newest lowest.
};

Desk::Desk(const Rig& rig, const std::optional<audio::RigCalibration>& calibration)
    : rig_(rig),
      setup_{.sample_rate = rig.sample_rate,
             .loudness_lufs = rig.mix.loudness_lufs,
             .bed = rig.mix.bed,
             .viewpoint = {rig.mix.listener, rig.mix.facing_degrees},
             .watch_patches = rig.pace == Pace::real_time},
      mix_(2 * block_frames),
      bed_(4 * block_frames),
      folded_(2 * block_frames) {
    if (rig.mix.correct && !calibration) {
        throw core::BadInput(
            fmt::format("{0}: 'correct' needs a calibration; run 'fieldloom calibrate {0}'", rig.path.string()));
    }
    for (const RigSource& source : rig.sources) {
        first_inputs_.push_back(setup_.sources.size());
        if (source.may_have_sound()) add_inputs(source, rig.mix.correct ? &*calibration : nullptr, setup_);
    }
    for (std::size_t guest = 0; guest < most_guests && rig.server.enabled && rig.server.guests; ++guest) {
        if (first_inputs_.size() == most_sources || setup_.sources.size() >= audio::dsp::most_sources) break;
        first_inputs_.push_back(setup_.sources.size());
        setup_.sources.emplace_back();
    }
    if (setup_.sources.empty()) setup_.sources.emplace_back();
    first_inputs_.push_back(setup_.sources.size());

    lead_ = static_cast<std::int64_t>(audio::dsp::Chain::latency(setup_));
    const double least_delay_s = static_cast<double>(lead_ + 2 * block_frames) / rig.sample_rate;
    if (rig.delay_s < least_delay_s) {
        throw core::BadInput(fmt::format("{}: this rig's processing needs a 'delay_ms' of {} or more",
                                         rig.path.string(), std::ceil(1000 * least_delay_s)));
    }
    chain_ = std::make_unique<audio::dsp::Chain>(setup_);
    inputs_.resize(setup_.sources.size());
    rows_.resize((inputs_.size() + bus_rows) * block_frames);
    for (std::size_t input = 0; input < inputs_.size(); ++input) stems_.push_back(row(input));
    announce({.kind = TrackKind::mix, .name = "mix", .channels = 2});
    if (!rig.mix.bed) return;
    announce({.kind = TrackKind::bed, .name = "bed", .channels = 4});
    announce({.kind = TrackKind::folded, .name = "bed-stereo", .channels = 2});
}

Desk::~Desk() = default;

void Desk::announce(Track track) {
    track.index = tracks_.size();
    for (Output* output : outputs_) output->add_track(track);
    tracks_.push_back(std::move(track));
}

void Desk::add_output(Output& output) {
    for (const Track& track : tracks_) output.add_track(track);
    outputs_.push_back(&output);
}

void Desk::add_lane(Lane& lane, std::size_t source, const std::string& name) {
    const std::size_t first = first_inputs_[source];
    const std::size_t inputs = first_inputs_[source + 1] - first;
    const std::vector<std::string> steps = steps_of(rig_, std::span(setup_.sources).subspan(first, inputs));
    const bool processed = !steps.empty();
    announce({.kind = TrackKind::raw, .name = name, .source = source, .channels = lane.channels()});
    announce({.kind = TrackKind::stem,
              .name = name,
              .source = source,
              .channels = processed ? static_cast<int>(inputs) : lane.channels(),
              .processed = processed,
              .steps = steps});
    const std::size_t count = strip_count_.load(std::memory_order_relaxed);
    strips_[count] = std::make_unique<Strip>(Strip{lane, first, inputs, processed,
                                                   std::vector<float>((lead_ + block_frames) * lane.channels()),
                                                   std::vector<float>(block_frames * inputs)});
    strip_count_.store(count + 1, std::memory_order_release);
}

void Desk::receive(RoomClock& clock) noexcept {
    const std::size_t count = strip_count_.load(std::memory_order_acquire);
    for (std::size_t index = 0; index < count; ++index) strips_[index]->lane.receive(clock);
}

void Desk::align(Strip& strip, std::int64_t first_frame) noexcept {
    const auto channels = static_cast<std::size_t>(strip.lane.channels());
    std::shift_left(strip.waiting.begin(), strip.waiting.end(), static_cast<std::ptrdiff_t>(block_frames * channels));
    const auto aligned = std::span(strip.waiting).last(block_frames * channels);
    strip.whole_blocks = strip.whole_blocks << 1U | (strip.lane.align(first_frame + lead_, aligned) ? 1U : 0U);
    const std::size_t merged = channels / strip.inputs;
    const float share = 1 / static_cast<float>(merged);
    for (std::size_t input = 0; input < strip.inputs; ++input) {
        const std::span<float> samples = row(strip.first_input + input);
        std::ranges::fill(samples, 0.0F);
        for (std::size_t channel = input; channel < input + merged; ++channel) {
            for (std::size_t frame = 0; frame < block_frames; ++frame)
                samples[frame] += share * aligned[frame * channels + channel];
        }
        const bool has_calls = !strip.lane.cancel_calls(input, samples);
        const bool is_absent = (strip.whole_blocks & 1U) == 0 && std::ranges::count(samples, 0.0F) == block_frames;
        inputs_[strip.first_input + input] = {is_absent ? std::span<float>() : samples, strip.lane.is_locked(),
                                              has_calls};
    }
}

std::span<const float> Desk::interleave(std::size_t first_row, std::size_t rows,
                                        std::span<float> interleaved) noexcept {
    const std::size_t channels = interleaved.size() / block_frames;
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const std::span<const float> samples = row(first_row + channel % rows);
        for (std::size_t frame = 0; frame < block_frames; ++frame)
            interleaved[frame * channels + channel] = samples[frame];
    }
    return interleaved;
}

void Desk::finish_block(std::int64_t first_frame, double due_s) noexcept {
    const auto strips = std::span(strips_).first(strip_count_.load(std::memory_order_acquire));
    for (const auto& strip : strips) align(*strip, first_frame);
    const std::size_t bus = inputs_.size();
    audio::dsp::Outputs outputs{.stems = stems_, .mix = row(bus)};
    if (rig_.mix.bed) {
        outputs.bed = {row(bus + 1), row(bus + 2), row(bus + 3), row(bus + 4)};
        outputs.stereo = {row(bus + 5), row(bus + 6)};
    }
    chain_->process(block_frames, inputs_, outputs);
    if (first_frame < 0) return;

    std::size_t tracks = 0;
    sounds_[tracks++] = {interleave(bus, 1, mix_)};
    if (rig_.mix.bed) {
        sounds_[tracks++] = {interleave(bus + 1, 4, bed_)};
        sounds_[tracks++] = {interleave(bus + 5, 2, folded_)};
    }
    const std::uint64_t leaving = 1ULL << (lead_ / block_frames) | 1ULL << ((lead_ + block_frames - 1) / block_frames);
    for (const auto& strip : strips) {
        const TrackSound raw{std::span(strip->waiting).first(block_frames * strip->lane.channels()),
                             (strip->whole_blocks & leaving) == leaving};
        sounds_[tracks++] = raw;
        sounds_[tracks++] = {
            strip->processed ? interleave(strip->first_input, strip->inputs, strip->stem) : raw.interleaved,
            raw.present};
    }
    const FinishedBlock block{first_frame, block_frames, due_s, std::span(sounds_).first(tracks)};
    for (Output* output : outputs_) output->take(block);
}

bool Desk::is_talking(std::size_t source) const {
    for (std::size_t input = first_inputs_[source]; input < first_inputs_[source + 1]; ++input) {
        if (!setup_.sources[input].always_open && chain_->is_talking(input)) return true;
    }
    return false;
}

}  // namespace fieldloom::room
