#include "fieldloom/clients/optics/scheduled.hpp"

#include <fmt/core.h>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/optics/schedule/report.hpp"

namespace fieldloom::clients::optics {

namespace schedule = light::schedule;

constexpr std::size_t gpu_batch_pixels = 1U << 22U;

std::vector<core::Option> ScheduleOptions::options() {
    std::vector<core::Option> known{
        {"order", "ORDER",
         "scanline, shuffled, tile, seeded or memory, after a coarse pass. The picture is the same in all",
         [this](auto& value) {
             order = static_cast<schedule::Order>(value.choice({"scanline", "shuffled", "tile", "seeded", "memory"}));
         }},
        {"budget", "PERCENT",
         "A preview: stop after this share of the rays that the coarse pass leaves (order: seeded)",
         [this](core::OptionValue value) {
             if (value.text.ends_with('%')) value.text.pop_back();
             budget_percent = value.number(0, 100);
         }},
        {"report", "F.json", "What the scheduler did, with a record for each object, medium and portal",
         [this](auto& value) { report = value.text; }},
        {"risk", "F.png", "The picture with the risk field drawn over it", [this](auto& value) { risk = value.text; }}};
    std::ranges::move(probe_options(), std::back_inserter(known));
    return known;
}

std::vector<core::Option> ScheduleOptions::probe_options() {
    return {{"probe-budget", "RAYS", "The most that a frame's probes may shoot (default: 768 to 4096, by the size)",
             [this](auto& value) { probe_budget = value.whole_number(0, 10'000'000); }},
            {"epsilon", "E", "The decision risk under which the report calls a step fine enough (default: 0.001)",
             [this](auto& value) { epsilon = value.number(1e-12, 8); }}};
}

std::string ScheduleOptions::mark() const {
    if (budget_percent.value_or(100) == 100) return "";
    return fmt::format(" {} {} {}", name_of(order.value_or(schedule::Order::seeded)), budget_percent.value_or(100),
                       probe_budget.value_or(SIZE_MAX));
}

void ScheduleOptions::check(std::vector<std::filesystem::path> inputs, const std::filesystem::path& out) const {
    if (!risk.empty() && !uses_probes(order.value_or(schedule::Order::seeded))) {
        throw core::BadInput("--risk needs the order seeded or memory; the others have no risk field");
    }
    if (!risk.empty() && core::extension_of(risk) != ".png") {
        throw core::BadInput(fmt::format("--risk: '{}' is not a .png file", risk.string()));
    }
    const bool is_folder = !out.has_filename() || is_directory(out);
    core::check_outputs(std::array{is_folder ? std::filesystem::path() : out, report, risk}, inputs);
}

ScheduledFrames::ScheduledFrames(const ScheduleOptions& options, const std::shared_ptr<const scene::Optics>& scene,
                                 light::Painter& painter, bool is_gpu, std::size_t machines)
    : options_(options),
      scene_(*scene),
      scheduler_({scene, &scene->world}, painter,
                 {.order = options.order.value_or(schedule::Order::seeded),
                  .budget_percent = options.budget_percent.value_or(100),
                  .probe_budget = options.probe_budget,
                  .keeps_order = !options.report.empty(),
                  .paints_ahead = is_gpu,
                  .batch_pixels = machines * (is_gpu ? gpu_batch_pixels : schedule::Settings().batch_pixels)}) {}

std::size_t ScheduledFrames::draw(const light::Camera& camera, const light::Shot& shot, light::Picture& picture,
                                  const light::OnPainted& on_painted) {
    walk_ = scheduler_.draw(camera, shot, picture, on_painted);
    on_painted(static_cast<double>(walk_.untraced.size()));
    return picture.radiance.size() - walk_.untraced.size();
}

std::vector<std::uint8_t> ScheduledFrames::develop(const light::Picture& picture) const {
    return schedule::develop_preview(picture, scene_.glow, walk_.untraced);
}

void ScheduledFrames::note(std::uint32_t frame, const light::Shot& shot, const light::Picture& picture) {
    if (options_.report.empty()) return;
    auto record = describe_frame(picture, scene_.glow, walk_, scheduler_.memory(), shot.samples);
    record["frame"] = frame;
    frames_.emplace_back(std::move(record));
}

void ScheduledFrames::finish(const light::Shot& shot, const light::Picture& picture) {
    if (!options_.risk.empty()) {
        std::vector<std::uint8_t> bytes = develop(picture);
        schedule::draw_risk({picture.width, picture.height}, walk_.risks, bytes);
        assets::write_png(options_.risk, picture.width, picture.height, bytes);
    }
    if (options_.report.empty()) return;
    schedule::Memory& memory = scheduler_.memory();
    memory.profile(options_.epsilon);
    core::Value::List observers;
    for (const schedule::SubjectObserver& observer : memory.observers()) {
        observers.emplace_back(describe_observer(observer, scene_.world));
    }
    core::Value report = frames_.back();
    report.set("format", 1);
    report.set("order", name_of(scheduler_.settings().order));
    report.set("budget_percent", scheduler_.settings().budget_percent);
    report.set("width", picture.width);
    report.set("height", picture.height);
    report.set("seed", shot.seed);
    report.set("epsilon", options_.epsilon);
    report.set("observers", std::move(observers));
    report.set("frames", std::move(frames_));
    core::write_file(options_.report, core::to_json(report) + '\n');
}

}  // namespace fieldloom::clients::optics
