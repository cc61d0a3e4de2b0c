#include "fieldloom/clients/rig/calibrate/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "fieldloom/clients/rig/calibrate/measure.hpp"
#include "fieldloom/clients/rig/field/board.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/stop_signals.hpp"

namespace fieldloom::clients::rig {
namespace {

namespace fs = std::filesystem;
using room::Rig;

enum class Part { paths, cameras, board };

struct Options {
    fs::path rig;
    std::optional<Part> only;
    double level_db = -18;
    std::optional<double> seconds;
    bool headless = false;
    fs::path prints;
    std::optional<double> wait_s;

    bool wants(Part part) const { return only ? only == part : part != Part::board; }
};

std::optional<Options> parse(int argc, char** argv) {
    Options options;
    const auto words = core::parse_command_line(
        {"Measure each loudspeaker-to-microphone path with sweeps, and each camera's latency with flashes and clicks.",
         "RIG.toml",
         0,
         1,
         {{"only", "paths|cameras|board",
           "Measure only that, and keep the rest; board is the cameras' lenses and places",
           [&](auto& v) {
               options.only = static_cast<Part>(v.choice({"paths", "cameras", "board"}));
           }},
          {"level", "DB", "The sweeps' peak against full scale (default -18)",
           [&](auto& v) { options.level_db = v.number(-80, 0); }},
          {"seconds", "S", "How long to watch for flashes (default 15), or for the board (until Ctrl-C)",
           [&](auto& v) { options.seconds = v.number(6, 600); }},
          {"wait", "S", "How long to wait for devices (default 5, or 120 with any on a network)",
           [&](auto& v) { options.wait_s = v.number(0, 3600); }},
          {"print", "DIR", "Write the board and some markers to print, and end",
           [&](auto& v) { options.prints = v.text; }},
          {"headless", "", "Open no window while watching the board", [&](auto&) { options.headless = true; }}}},
        argc, argv);
    if (!words) return std::nullopt;
    if (words->empty() && options.prints.empty()) throw core::BadInput("calibrate needs RIG.toml, or --print DIR");
    if (!words->empty()) options.rig = words->front();
    return options;
}

/// Makes a new folder, named for the present in UTC, so that later ones sort last wherever the rig travels.
fs::path make_folder(const fs::path& rig) {
    for (std::time_t now = std::time(nullptr);; ++now) {
        std::tm parts{};
        std::array<char, 32> id{};
        std::strftime(id.data(), id.size(), "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
        fs::path folder = audio::calibrations_of(rig) / id.data();
        std::error_code error;
        if (fs::create_directories(folder, error)) return folder;
        if (error) throw core::Failure(fmt::format("cannot make {}: {}", folder.string(), error.message()));
    }
}

}  // namespace

core::ExitCode run_calibrate(int argc, char** argv) {
    const std::optional<Options> options = parse(argc, argv);
    if (!options) return core::ExitCode::done;
    if (!options->prints.empty()) return write_prints(options->prints), core::ExitCode::done;
    const Rig rig = room::read_rig(options->rig);
    const auto earlier = audio::load_calibration(rig.path, options->only ? rig.calibration : "");
    core::catch_stop_signals();

    Findings findings;
    audio::RigCalibration& calibration = findings.calibration;
    if (options->wants(Part::board)) {
        calibration.poses = measure_poses(
            {.rig = rig, .seconds = options->seconds, .headless = options->headless, .vulkan = !options->headless});
    } else {
        const bool is_local = std::ranges::all_of(rig.sources, &room::RigSource::is_local);
        Studio studio(rig, options->wait_s.value_or(is_local ? 5 : 120));
        const bool sweeps = options->wants(Part::paths) && !rig.loudspeakers.empty();
        if (!sweeps && (!options->wants(Part::cameras) || studio.cameras().empty())) {
            throw core::BadInput(fmt::format(
                "{}: nothing to measure; paths need a [[loudspeaker]], and latencies a camera that sends pictures",
                rig.path.string()));
        }
        if (sweeps) measure_paths(studio, rig, options->level_db, findings);
        if (options->wants(Part::cameras)) measure_cameras(studio, rig, options->seconds.value_or(15), findings);
    }
    for (const std::string& trouble : findings.troubles) core::log(core::Severity::warning, trouble);
    if (calibration.paths.empty() && calibration.cameras.empty() && calibration.poses.empty())
        throw core::Failure("nothing could be measured, so nothing was stored");
    if (earlier && !options->wants(Part::paths)) calibration.paths = earlier->paths;
    if (earlier && !options->wants(Part::cameras)) calibration.cameras = earlier->cameras;
    if (earlier && !options->wants(Part::board)) calibration.poses = earlier->poses;

    const fs::path folder = make_folder(rig.path);
    calibration.id = folder.filename();
    core::write_file(folder / "report.html", report_of(findings));
    core::write_file(folder / "calibration.json", audio::to_json(calibration));
    fmt::print("{}calibration = \"{}\"\n", summary_of(calibration), calibration.id);
    core::log(core::Severity::note, fmt::format("the plots are in {}", (folder / "report.html").string()));
    if (!rig.calibration.empty()) {
        core::log(core::Severity::note,
                  fmt::format("{} still names calibration {}; change or remove that line to use this one",
                              rig.path.string(), rig.calibration));
    }
    return findings.troubles.empty() ? core::ExitCode::done : core::ExitCode::partial;
}

}  // namespace fieldloom::clients::rig
