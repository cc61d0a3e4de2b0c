// `fieldloom room` with files, and its module's entry point.
#include "fieldloom/core/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "fieldloom/clients/room/edit.hpp"
#include "fieldloom/clients/room/framing.hpp"
#include "fieldloom/clients/room/program/cameras.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/clients/room/program/playback.hpp"
#include "fieldloom/clients/room/receipt.hpp"
#include "fieldloom/clients/room/sync/report/report.hpp"
#include "fieldloom/clients/room/sync/summary.hpp"
#include "fieldloom/clients/room/sync/sync_job.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/clients/room/timelines/sequence.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

/// The mix, the bed, and a generous guess at the program.
double extra_bytes_per_second(const Options& options, const std::vector<Clip>& clips, bool encodes) {
    const double mix_bytes_per_second = 48'000 * (options.sound.bed ? 8 : 2) * 3;
    constexpr double program_bytes_per_pixel_second = 0.5;
    const ProgramFormat spectrum;
    double pixels = spectrum.width * spectrum.height;
    for (const Clip& clip : clips) {
        if (const auto& video = clip.media.video) pixels = std::max<double>(pixels, video->width * video->height);
    }
    if (options.size) pixels = options.size->width * options.size->height;
    const bool whole_program = encodes && options.video && !options.to_s && !options.frames;
    return mix_bytes_per_second + (whole_program ? pixels * program_bytes_per_pixel_second : 0);
}

Span program_range(const Options& options, const Timeline& timeline) {
    const double duration_s = timeline.end_s() - timeline.start_s;
    if (options.from_s.value_or(0) >= duration_s) {
        throw core::BadInput(fmt::format("--from is past the end of the recordings, at {}", clock_text(duration_s)));
    }
    return {timeline.start_s + options.from_s.value_or(0),
            timeline.start_s + std::min(options.to_s.value_or(duration_s), duration_s)};
}

std::vector<ProgramLane> lanes_of(const Shoot& shoot) {
    std::vector<ProgramLane> lanes;
    for (const Microphone& microphone : shoot.microphones) {
        const Stem& stem = shoot.stems[microphone.stem];
        ProgramLane& lane =
            lanes.emplace_back(ProgramLane{.stem = stem.path, .name = microphone.name, .channel = microphone.channel});
        for (const std::size_t clip : stem.clips) {
            lane.maps.push_back(shoot.clips[clip].placement.map);
            lane.confidence = std::min(lane.confidence, shoot.clips[clip].placement.confidence);
        }
    }
    return lanes;
}

class RoomJob {
public:
    /// Unless the results are to be kept, it makes only what a playback needs.
    RoomJob(const Options& options, bool keeps_results)
        : options_(options), keeps_results_(keeps_results), sync_(options), shoot_(sync_.shoot()) {}

    core::ExitCode run() {
        // Whatever can refuse does so before anything is written.
        check_framing_files(options_, shoot_.clips);
        const bool has_picture =
            std::ranges::any_of(shoot_.clips, [](const Clip& clip) { return clip.media.video.has_value(); });
        if (options_.bus || (options_.video && !has_picture)) require_spectrum_device(options_.vulkan);
        sync_.place(extra_bytes_per_second(options_, shoot_.clips, keeps_results_));
        if (options_.video && has_picture && shoot_.cameras.empty()) require_spectrum_device(options_.vulkan);
        const std::vector<Framing> framings = given_framings(options_, shoot_);
        Processing processing(options_.sound, shoot_);
        receipt_.range = program_range(options_, shoot_.timeline);
        end_stage("sync");

        receipt_.outputs = sync_.write();
        fmt::print("{}", sync_table(shoot_).text());
        end_stage("stems");
        const fs::path mix = claim("mix.wav");
        receipt_.mix = write_mix(shoot_, mix, processing, sync_.out());
        std::ranges::copy(receipt_.mix.other_files, std::back_inserter(receipt_.outputs));
        end_stage("mix");
        edit(framings);
        if (!keeps_results_) {
            play(mix, [] {});
            return sync_.exit_code();
        }
        write_editors_files(mix);
        end_stage("edit");
        if (options_.video) film(mix);
        const auto save_receipt = [this, path = sync_.out().claim("receipt.json")] {
            core::write_file(path, receipt_json(shoot_, receipt_));
        };
        save_receipt();
        sync_.out().warn_of_leftovers();
        core::log(core::Severity::note, fmt::format("the results are in {}", printable(options_.out.native())));
        if (options_.bus) play(mix, save_receipt);
        return sync_.exit_code();
    }

private:
    using Clock = std::chrono::steady_clock;

    void end_stage(const char* name) {
        const Clock::time_point began = std::exchange(stage_start_, Clock::now());
        receipt_.stages_s.emplace_back(name, std::chrono::duration<double>(stage_start_ - began).count());
    }

    fs::path claim(const char* file_name) { return receipt_.outputs.emplace_back(sync_.out().claim(file_name)); }

    void edit(const std::vector<Framing>& framings) {
        if (!shoot_.cameras.empty()) {
            receipt_.edit = make_edit(shoot_, receipt_.mix.speech, framings);
            fmt::print("\n{}", camera_table(shoot_, receipt_.edit).text());
        }
        ProgramFormat& format = receipt_.edit.format;
        format.rate = options_.rate.value_or(format.rate);
        if (const auto& size = options_.size) format = {size->width, size->height, format.rate};
        if (const auto& frames = options_.frames) {
            Span& range = receipt_.range;
            range.end_s = std::min(range.end_s, range.start_s + static_cast<double>(*frames) / format.rate.hz());
        }
    }

    void write_editors_files(const fs::path& mix) {
        const Sequence sequence = make_sequence(shoot_, receipt_.edit, mix);
        core::write_file(claim("timeline.otio"), otio_text(sequence));
        core::write_file(claim("timeline.xml"), fcp_xml_text(sequence));
        core::write_file(claim("timeline.rpp"), reaper_text(sequence));
        core::write_file(claim("report.html"), report_html(shoot_, receipt_.edit));
    }

    ProgramSetup program_setup(const fs::path& mix) const {
        return {lanes_of(shoot_), mix, shoot_.timeline.start_s, receipt_.range, receipt_.edit.format, options_.vulkan};
    }

    void play(const fs::path& mix, const std::function<void()>& save_receipt) {
        std::fflush(stdout);
        play_to_obs(shoot_, {options_.bus.value(), options_.video, program_setup(mix), save_receipt}, receipt_);
    }

    void film(const fs::path& mix) {
        const ProgramSetup setup = program_setup(mix);
        receipt_.program =
            write_program(setup, *make_program_client(shoot_, receipt_.edit, setup), claim("program.mp4"));
        end_stage("program");
    }

    const Options& options_;
    bool keeps_results_;
    Clock::time_point stage_start_ = Clock::now();
    SyncJob sync_;
    const Shoot& shoot_;
    Receipt receipt_;
};

core::ExitCode run_room(int argc, char** argv) {
    std::optional<Options> options = parse_options(argc, argv);
    if (!options) return core::ExitCode::done;
    if (!options->out.empty()) return RoomJob(*options, true).run();
    const PlaybackFolder folder(options->bus.value());
    options->out = folder.path();
    return RoomJob(*options, false).run();
}

}  // namespace
}  // namespace fieldloom::clients::room

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::room::run_room(argc, argv); });
}
