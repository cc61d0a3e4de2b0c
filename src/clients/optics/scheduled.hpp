#pragma once

#include "fieldloom/clients/optics/options.hpp"
#include "fieldloom/core/value.hpp"
#include "fieldloom/optics/schedule/scheduler.hpp"

namespace fieldloom::clients::optics {

/// What `trace` is asked of the scheduler.
struct ScheduleOptions {
    std::optional<light::schedule::Order> order;
    std::optional<double> budget_percent;
    std::optional<std::size_t> probe_budget;
    double epsilon = light::schedule::default_epsilon;
    std::filesystem::path report;
    std::filesystem::path risk;

    /// --order, --budget, --report and --risk, and then the next. They write to this object.
    std::vector<core::Option> options();
    /// --probe-budget and --epsilon, which `doe` has too.
    std::vector<core::Option> probe_options();

    /// If not, nothing would tell one order from another, so the pixels go in the quickest.
    bool is_observed() const { return budget_percent.value_or(100) < 100 || writes_files(); }
    bool writes_files() const { return !report.empty() || !risk.empty(); }
    /// Differs whenever the pictures would. It is empty for whole ones, which are the same in every order.
    std::string mark() const;
    /// Throws core::BadInput if the report or the risk view cannot be written, or would replace another file of the
    /// run.
    void check(std::vector<std::filesystem::path> inputs, const std::filesystem::path& out) const;
};

/// The frames of one `trace`, drawn through the scheduler, and what it has to say of them.
class ScheduledFrames {
public:
    /// All of these outlive it. The painter stands for so many `machines`.
    ScheduledFrames(const ScheduleOptions& options, const std::shared_ptr<const scene::Optics>& scene,
                    light::Painter& painter, bool is_gpu, std::size_t machines);

    void foresee(const light::Camera& camera, const light::Shot& shot, const light::schedule::TileGrid& grid) {
        scheduler_.foresee(camera, shot, grid);
    }
    /// Gives the number of pixels that were traced.
    std::size_t draw(const light::Camera& camera, const light::Shot& shot, light::Picture& picture,
                     const light::OnPainted& on_painted);
    /// The picture that was drawn last, as it is shown.
    std::vector<std::uint8_t> develop(const light::Picture& picture) const;
    /// Adds that picture to the report, if one is asked for.
    void note(std::uint32_t frame, const light::Shot& shot, const light::Picture& picture);
    /// Writes the report and the risk view, which are of the last frame.
    void finish(const light::Shot& shot, const light::Picture& picture);

private:
    const ScheduleOptions& options_;
    const scene::Optics& scene_;
    light::schedule::Scheduler scheduler_;
    light::schedule::Walk walk_;
    core::Value::List frames_;
};

}  // namespace fieldloom::clients::optics
