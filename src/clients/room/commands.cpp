// The module's entry point.
#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <cstdlib>

#include "fieldloom/clients/room/options.hpp"
#include "fieldloom/clients/room/report/report.hpp"
#include "fieldloom/clients/room/room_command.hpp"
#include "fieldloom/clients/room/summary.hpp"
#include "fieldloom/clients/room/sync_job.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::clients::room {
namespace {

core::ExitCode run_sync(const Options& options) {
    SyncJob job(options);
    job.place();
    job.write();
    core::write_file(job.out().claim("report.html"), report_html(job.shoot()));
    fmt::print("{}", sync_table(job.shoot()).text());
    return job.exit_code();
}

core::ExitCode run(int argc, char** argv) {
    const std::optional<Options> options = parse_options(argc, argv);
    if (!options) return core::ExitCode::done;
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                      options->threads.value_or(tbb::info::default_concurrency()));
    // Lavapipe keeps its own threads.
    if (const auto& count = options->threads) setenv("LP_NUM_THREADS", std::to_string(*count).c_str(), 1);
    return options->command == Options::Command::room ? run_room(*options) : run_sync(*options);
}

}  // namespace
}  // namespace fieldloom::clients::room

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::room::run(argc, argv); });
}
