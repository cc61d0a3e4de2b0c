#include "fieldloom/clients/optics/rays_command.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "fieldloom/clients/optics/approach.hpp"
#include "fieldloom/clients/optics/ray_tables.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"
#include "fieldloom/optics/tracer/gpu_tracer.hpp"

namespace fieldloom::clients::optics {
namespace {

namespace fs = std::filesystem;
using light::outcome_names;

constexpr std::string_view end_columns =
    "outcome,object,x,y,z,dx,dy,dz,steps,throats,portals,length,travel_time,redshift,bending,closest_approach";
constexpr std::string_view camera_columns = ",column,row,start_dx,start_dy,start_dz";
constexpr std::string_view path_columns = "ray,x,y,z,dx,dy,dz,length,throats,jump";

struct RaysOptions {
    fs::path scene;
    fs::path rays;  ///< Empty for the camera's.
    fs::path out;
    fs::path paths;
    Machine machine;
    core::OptionValue::Size size{1280, 720};
    std::optional<double> time;
};

std::optional<RaysOptions> parse(int argc, char** argv) {
    RaysOptions options;
    bool is_camera = false;
    std::optional<core::OptionValue::Size> size;
    std::vector<core::Option> known{
        {"out", "FILE", "Where each ray ended, as CSV (default: standard output)",
         [&](auto& value) { options.out = value.text == "-" ? "" : value.text; }, 'o'},
        {"paths", "FILE", "Also write points along each ray, as CSV", [&](auto& value) { options.paths = value.text; }},
        {"camera", "", "In place of RAYS.csv: the rays through the centres of the picture's pixels",
         [&](auto&) { is_camera = true; }},
        {"size", "WxH", "Of that picture (default: 1280x720)",
         [&](auto& value) { size = value.size(1, largest_side); }},
        {"time", "T", "Of the camera's path (default: its start)",
         [&](auto& value) { options.time = value.number(-1e12, 1e12); }}};
    std::ranges::move(options.machine.options(), std::back_inserter(known));
    const auto words = core::parse_command_line(
        {"Follow rays through a scene, and say where each ends. RAYS.csv, or - for standard input, has the "
         "columns ox,oy,oz,dx,dy,dz.",
         "SCENE.toml RAYS.csv|--camera", 1, 2, std::move(known)},
        argc, argv);
    if (!words) return std::nullopt;
    if (is_camera == (words->size() == 2)) throw core::BadInput("rays needs either a file of rays or --camera");
    if (!is_camera && (size || options.time)) throw core::BadInput("--size and --time go only with --camera");
    options.scene = words->front();
    if (!is_camera) options.rays = words->back() == "-" ? "/dev/stdin" : words->back();
    options.size = size.value_or(options.size);
    return options;
}

void check_outputs(const RaysOptions& options, std::vector<fs::path> inputs) {
    if (!options.rays.empty()) inputs.push_back(options.rays);
    core::check_outputs(std::array{options.out, options.paths}, inputs);
}

/// Traces and writes the rays a share at a time, so that memory does not grow with what is written.
class RayJob {
public:
    RayJob(const RaysOptions& options, const scene::Optics& scene)
        : options_(options), scene_(scene), approach_(scene.world) {
        if (options.rays.empty()) {
            eye_ = scene.eye_at(checked_time(scene.path, options.time));
        } else {
            table_.emplace(options.rays, scene.world);
        }
        const light::Precision precision = options.machine.precision;
        if (options.machine.is_gpu) gpu_.emplace(device_.emplace(), scene.world, precision);
        if (!gpu_ || !options.paths.empty()) cpu_.emplace(scene.world, precision);
        for (const light::Object& object : scene.world.objects) object_cells_.push_back(CsvRows::as_cell(object.id));
        ends_file_.emplace(options.out, fmt::format("{}{}", end_columns, table_ ? "" : camera_columns), precision);
        if (!options.paths.empty()) paths_file_.emplace(options.paths, path_columns, precision);
    }

    /// How many rays had each outcome.
    std::array<std::size_t, outcome_names.size()> run() {
        const std::size_t count = table_ ? table_->size() : std::size_t{1} * options_.size.width * options_.size.height;
        const std::size_t rays_a_thread = paths_file_ ? 256 : gpu_ ? 32768 : 8192;
        const std::size_t share = rays_a_thread * std::min(tbb::this_task_arena::max_concurrency(), 16);
        std::array<std::size_t, outcome_names.size()> tally{};
        core::Progress progress("tracing", static_cast<double>(count));
        for (first_ = 0; first_ < count; first_ += share) {
            aim(std::min(share, count - first_));
            trace();
            for (std::size_t i = 0; i < ends_.size(); ++i) {
                ++tally.at(static_cast<std::size_t>(ends_[i].outcome));
                if (table_ && ends_[i].outcome == light::Outcome::absorbed && ends_[i].steps == 0) {
                    table_->refuse(first_ + i,
                                   "the ray starts in the ergosphere, where no light can go in that direction");
                }
            }
            ends_file_->write(ends_.size(), [&](std::size_t i, CsvRows& rows) { add_end(i, rows); });
            if (paths_file_) paths_file_->write(ends_.size(), [&](std::size_t i, CsvRows& rows) { add_path(i, rows); });
            progress.advance(static_cast<double>(ends_.size()));
        }
        ends_file_->flush();
        if (paths_file_) paths_file_->commit();
        ends_file_->commit();
        return tally;
    }

private:
    glm::uvec2 pixel_of(std::size_t i) const {
        return {(first_ + i) % options_.size.width, (first_ + i) / options_.size.width};
    }

    void aim(std::size_t count) {
        rays_.resize(count);
        head_starts_.resize(count);
        frequencies_.resize(count);
        tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
            if (table_) {
                rays_[i] = (*table_)[first_ + i];
                head_starts_[i] = approach_.bring_near(rays_[i]);
                return;
            }
            const light::CameraRay aimed =
                camera_ray(eye_, {options_.size.width, options_.size.height}, glm::dvec2(pixel_of(i)) + 0.5);
            rays_[i] = aimed.ray;
            frequencies_[i] = aimed.frequency;
        });
    }

    /// Paths always come from the CPU.
    void trace() {
        const light::Stepping& stepping = scene_.world.stepping;
        if (cpu_) ends_ = paths_file_ ? cpu_->trace(rays_, stepping, paths_) : cpu_->trace(rays_, stepping);
        if (gpu_) ends_ = gpu_->trace(rays_);
    }

    void add_end(std::size_t i, CsvRows& rows) const {
        const light::RayEnd& end = ends_[i];
        rows.add_cell(outcome_names.at(static_cast<std::size_t>(end.outcome)));
        rows.add_cell(end.object >= 0 ? std::string_view(object_cells_[end.object]) : "");
        rows.add(end.position);
        rows.add(end.direction);
        for (const std::uint32_t count : {end.steps, end.throats, end.portals}) rows.add_count(count);
        rows.add(head_starts_[i] + end.length);
        rows.add(head_starts_[i] + end.travel_time);
        const std::optional<double> shift = redshift(scene_.world, scene_.look, rays_[i].origin, end, frequencies_[i]);
        shift ? rows.add(*shift) : rows.add_cell("");
        rows.add(end.bending);
        rows.add(end.closest_approach);
        if (!table_) {
            rows.add_count(pixel_of(i).x);
            rows.add_count(pixel_of(i).y);
            rows.add(rays_[i].direction);
        }
        rows.end_row();
    }

    void add_path(std::size_t i, CsvRows& rows) const {
        bool is_first = true;
        for (light::PathPoint point : paths_[i]) {
            if (std::exchange(is_first, false) && table_ && head_starts_[i] > 0) {
                point.position = (*table_)[first_ + i].origin;
            } else {
                point.length += head_starts_[i];
            }
            rows.add_count(first_ + i);
            rows.add(point.position);
            rows.add(point.direction);
            rows.add(point.length);
            rows.add_count(point.throats);
            rows.add_count(point.follows_jump ? 1 : 0);
            rows.end_row();
        }
    }

    const RaysOptions& options_;
    const scene::Optics& scene_;
    Approach approach_;
    std::optional<RayTable> table_;
    light::Eye eye_;
    std::optional<gpu::Device> device_;
    std::optional<light::GpuTracer> gpu_;
    std::optional<light::CpuTracer> cpu_;
    std::vector<std::string> object_cells_;
    std::optional<CsvFile> ends_file_;
    std::optional<CsvFile> paths_file_;

    std::size_t first_ = 0;  ///< Of the share in hand.
    std::vector<light::Ray> rays_;
    std::vector<double> head_starts_;  ///< How far each was brought before it was traced.
    std::vector<std::optional<double>> frequencies_;
    std::vector<light::RayEnd> ends_;
    std::vector<std::vector<light::PathPoint>> paths_;
};

}  // namespace

core::ExitCode rays_command(int argc, char** argv) {
    const std::optional<RaysOptions> options = parse(argc, argv);
    if (!options) return core::ExitCode::done;
    const LoadedScene loaded(options->scene);
    check_outputs(*options, loaded.files);
    const auto [hit, escaped, absorbed, exhausted] = RayJob(*options, *loaded.optics).run();
    core::log(core::Severity::note, fmt::format("{} rays: {} hit, {} escaped, {} absorbed",
                                                hit + escaped + absorbed + exhausted, hit, escaped, absorbed));
    warn_of_unfinished(exhausted, loaded.optics->world.stepping);
    return core::ExitCode::done;
}

}  // namespace fieldloom::clients::optics
