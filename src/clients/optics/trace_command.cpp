#include "fieldloom/clients/optics/trace_command.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <numeric>
#include <utility>

#include "fieldloom/clients/optics/options.hpp"
#include "fieldloom/clients/optics/outputs.hpp"
#include "fieldloom/clients/optics/scheduled.hpp"
#include "fieldloom/clients/optics/shared_painter.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::optics {
namespace {

constexpr int most_frames = 1'000'000;
/// Of frames that are being drawn or written, at about 8 bytes each.
constexpr std::size_t most_pixels_in_hand = std::size_t{1} << 27U;

struct TraceOptions {
    std::filesystem::path scene;
    std::filesystem::path out;
    Machine machine;
    ScheduleOptions schedule;
    core::OptionValue::Size size{1280, 720};
    std::optional<std::uint32_t> samples;
    std::uint32_t seed = 0;
    std::optional<double> time;
    std::optional<std::uint32_t> frames;
    double fps = 30;
};

std::optional<TraceOptions> parse(int argc, char** argv) {
    TraceOptions options;
    std::optional<double> seconds;
    std::vector<core::Option> known{
        {"out", "FILE", "A .png or .exr picture; with --frames numbered ones, a folder, or an .mp4",
         [&](auto& value) { options.out = value.text; }, 'o'},
        {"size", "WxH", "In pixels (default: 1280x720)",
         [&](auto& value) { options.size = value.size(1, largest_side); }},
        {"samples", "N", "Rays for each pixel (default: the scene's, or 1)",
         [&](auto& value) { options.samples = value.whole_number(1, light::most_samples); }},
        {"seed", "N", "Picks the samples' places, and any shuffling (default: 0)",
         [&](auto& value) { options.seed = value.whole_number(0, UINT32_MAX); }},
        {"time", "T", "Of the camera's path, for one picture (default: its start)",
         [&](auto& value) { options.time = value.number(-1e12, 1e12); }},
        {"frames", "N", "So many pictures from the camera's first key to its last. A run goes on where one stopped",
         [&](auto& value) { options.frames = value.whole_number(1, most_frames); }},
        {"seconds", "S", "The same, for a film so long", [&](auto& value) { seconds = value.number(0.001, 3600); }},
        {"fps", "N", "Frames a second (default: 30)", [&](auto& value) { options.fps = value.number(1, 240); }}};
    std::ranges::move(options.schedule.options(), std::back_inserter(known));
    std::ranges::move(options.machine.options(), std::back_inserter(known));
    const auto words = core::parse_command_line(
        {"Draw a scene along curved rays.", "SCENE.toml --out FILE", 1, 1, std::move(known)}, argc, argv);
    if (!words) return std::nullopt;
    options.scene = words->front();
    if (options.out.empty()) throw core::BadInput("trace needs --out, with a .png, .exr or .mp4 file");
    if (seconds && options.frames) throw core::BadInput("give --frames or --seconds, not both");
    if (seconds) options.frames = std::max<long>(std::lround(*seconds * options.fps), 1);
    if (options.time && options.frames)
        throw core::BadInput("--time picks one picture, so it does not go with --frames");
    return options;
}

/// One for each frame, so that a fault anywhere on the path is found before the first is drawn.
std::vector<light::Camera> cameras_of(const scene::Optics& scene, const TraceOptions& options) {
    const light::CameraPath& path = scene.path;
    if (options.time) return {scene.camera_at(checked_time(path, options.time))};
    std::vector<light::Camera> cameras;
    const std::uint32_t frames = options.frames.value_or(1);
    for (std::uint32_t frame = 0; frame < frames; ++frame) {
        cameras.push_back(scene.camera_at(path.time_at(frame / std::max(frames - 1.0, 1.0))));
    }
    return cameras;
}

struct Tally {
    std::uint64_t rays = 0;
    std::uint64_t unfinished = 0;
    std::chrono::duration<double> tracing{0};
};

void report(const Tally& tally, double gpu_s) {
    const std::string on_gpu = gpu_s > 0 ? fmt::format(", {:.3f} ms of it in the GPU's kernels", 1000 * gpu_s) : "";
    core::log(core::Severity::note, fmt::format("{} rays in {:.3f} s{}", tally.rays, tally.tracing.count(), on_gpu));
}

struct Job {
    const TraceOptions& options;
    const std::shared_ptr<const scene::Optics>& scene;
    const std::vector<light::Camera>& cameras;
    const Outputs& outputs;
    light::Shot shot;

    light::Shot shot_of(std::uint32_t frame) const {
        return {eye_of(cameras[frame], spacetime_of(scene->world)), shot.stepping, shot.samples, shot.seed};
    }
};

/// Compressing a PNG takes one core longer than a GPU or many cores need to trace it. So frames are drawn one after
/// another, and written beside those that follow. `draw` gives a frame's bytes, or none if it has written it itself.
void draw_and_write(const Job& job, std::span<const std::uint32_t> frames,
                    const std::function<std::vector<std::uint8_t>(std::uint32_t)>& draw) {
    using Drawn = std::pair<std::uint32_t, std::vector<std::uint8_t>>;
    const glm::uvec2 size(job.options.size.width, job.options.size.height);
    const auto draw_next = [&](tbb::flow_control& flow) {
        if (frames.empty()) {
            flow.stop();
            return Drawn();
        }
        const std::uint32_t frame = std::exchange(frames, frames.subspan(1)).front();
        // While it waits for its own tasks, this thread must not take up a whole PNG.
        return Drawn(frame, tbb::this_task_arena::isolate([&] { return draw(frame); }));
    };
    const auto write = [&](const Drawn& drawn) {
        if (!drawn.second.empty()) job.outputs.write_png(drawn.first, size, drawn.second);
    };
    const std::size_t threads = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    tbb::parallel_pipeline(std::clamp<std::size_t>(most_pixels_in_hand / (size.x * size.y), 1, threads),
                           tbb::make_filter<void, Drawn>(tbb::filter_mode::serial_in_order, draw_next) &
                               tbb::make_filter<Drawn, void>(tbb::filter_mode::parallel, write));
}

/// The painter stands for so many `machines`.
void draw_frames(const Job& job, std::span<const std::uint32_t> frames, std::future<light::Picture> blank,
                 light::Painter& painter, std::size_t machines) {
    const TraceOptions& options = job.options;
    std::optional<ScheduledFrames> scheduled;
    if (options.schedule.is_observed() && !frames.empty()) {
        scheduled.emplace(options.schedule, job.scene, painter, options.machine.is_gpu, machines);
        scheduled->foresee(
            job.cameras[frames[0]], job.shot_of(frames[0]),
            {static_cast<std::uint32_t>(options.size.width), static_cast<std::uint32_t>(options.size.height)});
    }
    light::Picture picture = blank.get();
    Tally tally;
    std::optional<core::Progress> progress(std::in_place, "tracing", frames.size() * picture.radiance.size());
    const light::OnPainted on_painted = [&](double pixels) { progress->advance(pixels); };
    draw_and_write(job, frames, [&](std::uint32_t frame) {
        const auto began = std::chrono::steady_clock::now();
        const light::Shot shot = job.shot_of(frame);
        if (!scheduled) painter.paint_all(shot, picture, on_painted);
        const std::size_t traced =
            scheduled ? scheduled->draw(job.cameras[frame], shot, picture, on_painted) : picture.radiance.size();
        tally.tracing += std::chrono::steady_clock::now() - began;
        tally.rays += traced * shot.samples;
        tally.unfinished = std::accumulate(picture.unfinished.begin(), picture.unfinished.end(), tally.unfinished);
        if (scheduled) scheduled->note(frame, shot, picture);
        if (!job.outputs.is_exr()) return scheduled ? scheduled->develop(picture) : develop(picture, job.scene->glow);
        job.outputs.write_exr(frame, picture);
        return std::vector<std::uint8_t>();
    });
    progress.reset();
    if (scheduled) scheduled->finish(job.shot, picture);
    report(tally, painter.gpu_seconds());
    warn_of_unfinished(tally.unfinished, job.shot.stepping);
}

}  // namespace

core::ExitCode trace_command(int argc, char** argv) {
    const std::optional<TraceOptions> parsed = parse(argc, argv);
    if (!parsed) return core::ExitCode::done;
    const TraceOptions& options = *parsed;
    const auto [width, height] = options.size;
    const LoadedScene loaded(options.scene);
    const scene::Optics& scene = *loaded.optics;
    if (scene.has_claims) core::log(core::Severity::warning, "only 'run' draws the scene's [[claim]] tables");
    const std::vector<light::Camera> cameras = cameras_of(scene, options);
    if (cameras.size() > 1 && scene.path.keys().size() == 1) {
        core::log(core::Severity::warning, "the camera has no path of [[camera.key]] tables, so all frames are alike");
    }
    const light::Shot shot{{}, scene.world.stepping, options.samples.value_or(scene.samples), options.seed};

    const Outputs outputs(options.out, options.frames, loaded.files,
                          fmt::format("{}x{} {} {} {} {}{}", width, height, cameras.size(), shot.samples, shot.seed,
                                      static_cast<int>(options.machine.precision), options.schedule.mark()));
    options.schedule.check(loaded.files, options.out);
    if (outputs.is_film() && (width | height) % 2 != 0) throw core::BadInput("--size: an MP4 needs even numbers");
    std::vector<std::uint32_t> missing(cameras.size());
    std::iota(missing.begin(), missing.end(), 0);
    const auto is_kept = [&](std::uint32_t frame) {
        const bool is_reported = options.schedule.writes_files() && frame + 1 == cameras.size();
        return !is_reported && outputs.has(frame);
    };
    const std::size_t kept = std::erase_if(missing, is_kept);

    const std::unique_ptr<ranks::Ranks> ranks = ranks::join();
    const bool leads = !ranks || ranks->own() == 0;
    if (leads && kept > 0) {
        core::log(core::Severity::note,
                  fmt::format("{} of the {} frames are there from an earlier run", kept, cameras.size()));
    }
    // Ranks take whole frames where there are enough and no report has to know them all, and otherwise tiles.
    const bool shares_tiles = ranks && (std::ssize(cameras) < ranks->count() || options.schedule.writes_files());
    // Clearing a large picture takes long enough to be worth doing while a GPU's driver starts.
    auto blank = std::async(options.machine.is_gpu ? std::launch::async : std::launch::deferred,
                            [&] { return light::Picture(options.size.width, options.size.height, outputs.is_exr()); });
    const std::unique_ptr<light::Painter> painter = options.machine.make_painter(scene);
    const Job job{options, loaded.optics, cameras, outputs, shot};
    if (!shares_tiles) {
        if (ranks) std::erase_if(missing, [&](int frame) { return frame % ranks->count() != ranks->own(); });
        draw_frames(job, missing, std::move(blank), *painter, 1);
    } else if (leads) {
        SharedPainter shared(*ranks, *painter);
        draw_frames(job, missing, std::move(blank), shared, ranks->count());
        shared.dismiss();
    } else {
        paint_for_leader(*ranks, *painter);
    }
    if (ranks) ranks->finish();
    return leads ? outputs.finish(options.fps) : core::ExitCode::done;
}

}  // namespace fieldloom::clients::optics
