#include "fieldloom/clients/optics/doe/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "fieldloom/clients/optics/doe/report.hpp"
#include "fieldloom/clients/optics/scheduled.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/ranks/ranks.hpp"

namespace fieldloom::clients::optics {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_steps = 8;

struct DoeOptions {
    fs::path scene;
    fs::path out;
    Machine machine;
    doe::Experiment experiment;
};

std::vector<double> steps_of(const core::OptionValue& list) {
    std::vector<double> steps;
    std::istringstream words(list.text);
    for (std::string word; std::getline(words >> std::ws, word, ',');) {
        steps.push_back(core::OptionValue{list.option, word}.number(0, 1e6));
    }
    if (steps.empty() || steps.size() > most_steps) list.refuse("1 to 8 steps, with commas between them");
    return steps;
}

std::optional<DoeOptions> parse(int argc, char** argv) {
    DoeOptions options;
    doe::Experiment& experiment = options.experiment;
    ScheduleOptions probes;
    std::vector<core::Option> known{
        {"out", "DIR", "For results.csv, report.html and its pictures", [&](auto& value) { options.out = value.text; },
         'o'},
        {"frames", "N", "For each cell: 5 (default) is a smoke test, and 90 the full study",
         [&](auto& value) { experiment.frames = static_cast<int>(value.whole_number(1, 10'000)); }},
        {"size", "WxH", "In pixels (default: 320x180)",
         [&](auto& value) {
             const auto [width, height] = value.size(16, 4096);
             experiment.grid = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
         }},
        {"steps", "LIST", "Fixed steps (default: 0.015,0.0125,0.00625); 0 is the scene's own stepping",
         [&](auto& value) { experiment.steps = steps_of(value); }},
        {"budget", "PERCENT", "Of the previews on which bands are measured (default: 25)",
         [&](auto& value) { experiment.budget_percent = value.number(0, 100); }},
        {"retrace", "PERCENT", "Of a picture that each further order traces anew, to check it (default: 5)",
         [&](auto& value) { experiment.retraced_percent = value.number(0, 100); }},
        {"seed", "N", "For shuffling and for ties (default: 0)",
         [&](auto& value) { experiment.seed = value.whole_number(0, UINT32_MAX); }}};
    std::ranges::move(probes.probe_options(), std::back_inserter(known));
    std::ranges::move(options.machine.options(), std::back_inserter(known));
    const auto words = core::parse_command_line(
        {"Compare the five tile orders on a scene.", "SCENE.toml --out DIR", 1, 1, std::move(known)}, argc, argv);
    if (!words) return std::nullopt;
    options.scene = words->front();
    experiment.probe_budget = probes.probe_budget;
    experiment.epsilon = probes.epsilon;
    if (options.out.empty()) throw core::BadInput("doe needs --out, with a folder");
    return options;
}

void check_cameras(const doe::Experiment& experiment) {
    for (int frame = 1; frame < experiment.frames; ++frame) {
        if (const auto fault = find_fault(experiment.camera_at(true, frame), spacetime_of(*experiment.world))) {
            throw core::BadInput(fmt::format("the moving camera cannot go on to frame {}: {}", frame, fault.why));
        }
    }
}

void prepare_folder(const fs::path& folder, std::span<const fs::path> inputs) {
    std::error_code problem;
    fs::create_directories(folder / "pictures", problem);
    if (problem) throw core::BadInput(fmt::format("--out: cannot make {}: {}", folder.string(), problem.message()));
    for (const char* name : {"results.csv", "report.html"}) core::check_output(folder / name, inputs);
    for (const fs::path& picture : fs::directory_iterator(folder / "pictures")) {
        if (!fs::is_directory(picture)) core::check_output(picture, inputs);
    }
}

/// Cells are dealt round the ranks. Only the leader gets the results.
doe::Results run_cells(const doe::Experiment& experiment, light::Painter& painter, ranks::Ranks* ranks) {
    const std::size_t count = ranks != nullptr ? ranks->count() : 1;
    const std::size_t own = ranks != nullptr ? ranks->own() : 0;
    const std::vector<doe::Cell> cells = cells_of(experiment);
    std::vector<core::Value> found(cells.size());
    core::Progress progress("frames", static_cast<double>(cells.size() * experiment.frames));
    for (std::size_t i = own; i < cells.size(); i += count) {
        found[i] = run_cell(experiment, cells[i], painter, [&] { progress.advance(static_cast<double>(count)); });
    }
    doe::Results results;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::size_t rank = i % count;
        if (own == 0) {
            results.add(cells[i],
                        rank == 0 ? found[i] : core::from_message_pack(ranks->receive(static_cast<int>(rank))));
        } else if (rank == own) {
            ranks->send(0, core::to_message_pack(found[i]));
        }
    }
    return results;
}

}  // namespace

core::ExitCode doe_command(int argc, char** argv) {
    std::optional<DoeOptions> options = parse(argc, argv);
    if (!options) return core::ExitCode::done;
    const LoadedScene loaded(options->scene);
    const scene::Optics& scene = *loaded.optics;
    doe::Experiment& experiment = options->experiment;
    experiment.name = options->scene.filename();
    experiment.world = {loaded.optics, &scene.world};
    experiment.camera = scene.camera_at(scene.path.time_at(0));
    experiment.glow = scene.glow;
    check_cameras(experiment);

    const std::unique_ptr<ranks::Ranks> ranks = ranks::join();
    const bool leads = !ranks || ranks->own() == 0;
    if (leads) prepare_folder(options->out, loaded.files);
    if (leads && std::ranges::max(experiment.steps) > 0 &&
        std::ranges::any_of(scene.world.media, light::is_metric, &light::Medium::kind)) {
        core::log(core::Severity::note,
                  "a metric fills all space, so fixed steps take long; '--steps 0' is far quicker");
    }
    const std::unique_ptr<light::Painter> painter = options->machine.make_painter(scene);
    const doe::Results results = run_cells(experiment, *painter, ranks.get());
    if (ranks) ranks->finish();
    if (!leads) return core::ExitCode::done;

    write_report(options->out, experiment, results);
    core::write_file(options->out / "results.csv", results.as_csv());
    warn_of_unfinished(static_cast<std::uint64_t>(results.sum("unfinished_rays")), scene.world.stepping);
    fmt::print("{}\n", verdict_of(results));
    if (results.changed_pixels() > 0) throw core::Failure("finished pictures differ between orders; see report.html");
    return core::ExitCode::done;
}

}  // namespace fieldloom::clients::optics
