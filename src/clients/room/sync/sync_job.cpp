#include "fieldloom/clients/room/sync/sync_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/clients/room/sync/assembly.hpp"
#include "fieldloom/clients/room/sync/explain.hpp"
#include "fieldloom/clients/room/sync/sources/discovery.hpp"
#include "fieldloom/clients/room/sync/sources/lane_reader.hpp"
#include "fieldloom/clients/room/sync/stems.hpp"
#include "fieldloom/clients/room/sync/summary.hpp"
#include "fieldloom/clients/room/sync/sync_json.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::clients::room {
namespace {

Shoot find_shoot(const SyncOptions& options) {
    Discovery found = discover(options.inputs);
    log_skipped(found.skipped);
    if (found.clips.empty()) {
        throw core::BadInput(fmt::format("{}: it holds no recordings", printable(options.inputs.front().string())));
    }
    return {.clips = std::move(found.clips), .skipped_files = std::move(found.skipped)};
}

PlacementWishes read_wishes(const SyncOptions& options, const std::vector<Clip>& clips) {
    const auto is_given = [&](const Clip& clip) { return std::ranges::count(options.inputs, clip.input) > 0; };
    PlacementWishes wishes;
    for (const SyncOptions::Offset& offset : options.offsets) {
        wishes.starts_s[find_clip(clips, offset.file, "--offset")] = offset.start_s;
    }
    if (options.reference) {
        wishes.reference = find_clip(clips, *options.reference, "--reference");
    } else if (options.first_is_reference && clips.front().input == options.inputs.front()) {
        wishes.reference = 0;
    }

    const bool any_sound = std::ranges::any_of(clips, [](const Clip& clip) { return clip.media.sound.has_value(); });
    for (std::size_t i = 0; i < clips.size(); ++i) {
        if (clips[i].media.sound) continue;
        const std::string path = printable(clips[i].input.string());
        if (!any_sound || wishes.reference == i) {
            throw core::BadInput(fmt::format("{}: it has no sound, and the reference must have some", path));
        }
        if (is_given(clips[i]) && !wishes.starts_s.contains(i)) {
            throw core::BadInput(
                fmt::format("{}: it has no sound; to place it by hand, add {}", path, offset_option(clips[i])));
        }
    }
    return wishes;
}

/// What the results will need at the least, by the headers alone: stems with no silence in them.
double least_bytes(const std::vector<Clip>& clips, const PlacementWishes& wishes, double extra_bytes_per_second) {
    const int rate = wishes.reference ? stem_rate(sound_of(clips[*wishes.reference]).sample_rate) : 44'100;
    double bytes = 0;
    double longest_s = 0;
    for (const Clip& clip : clips) {
        if (!clip.media.sound) continue;
        // A truncated file may claim any length, but no codec packs a second into much under 500 bytes.
        const double duration_s = std::min(clip.duration_s, static_cast<double>(file_size(clip.input)) / 500);
        bytes += duration_s * rate * clip.media.sound->channels * sizeof(float);
        longest_s = std::max(longest_s, duration_s);
    }
    return bytes + longest_s * extra_bytes_per_second;
}

}  // namespace

SyncJob::SyncJob(const SyncOptions& options)
    : shoot_(find_shoot(options)), wishes_(read_wishes(options, shoot_.clips)), out_(options.out, shoot_.clips) {}

void SyncJob::place(double extra_bytes_per_second) {
    out_.require_space(least_bytes(shoot_.clips, wishes_, extra_bytes_per_second));
    out_.create();
    placed_ = place_clips(shoot_.clips, wishes_, out_.path());
    assemble(shoot_, placed_, out_);
    log_findings(shoot_);
    const double duration_s = shoot_.timeline.end_s() - shoot_.timeline.start_s;
    out_.require_space(stem_bytes(shoot_) + duration_s * extra_bytes_per_second);
}

std::vector<std::filesystem::path> SyncJob::write() {
    write_stems(shoot_, placed_);
    std::vector<std::filesystem::path> written;
    for (const Stem& stem : shoot_.stems) written.push_back(stem.path);
    core::write_file(written.emplace_back(out_.claim("sync.json")), sync_json(shoot_));
    return written;
}

core::ExitCode SyncJob::exit_code() const {
    const bool whole = std::ranges::all_of(shoot_.clips, &Clip::placed) &&
                       std::ranges::none_of(shoot_.skipped_files, &LeftOut::damaged);
    return whole ? core::ExitCode::done : core::ExitCode::partial;
}

}  // namespace fieldloom::clients::room
