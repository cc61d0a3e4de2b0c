// `fieldloom sync`, and its module's entry point.
#include "fieldloom/core/command.hpp"

#include <fmt/core.h>

#include "fieldloom/clients/room/sync/report/report.hpp"
#include "fieldloom/clients/room/sync/summary.hpp"
#include "fieldloom/clients/room/sync/sync_job.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::clients::room {
namespace {

core::ExitCode run_sync(int argc, char** argv) {
    constexpr std::string_view summary =
        "Line up recordings of one scene as drift-free stems. The first of several files is the reference.";
    SyncOptions options{.first_is_reference = true};
    if (!parse_sync_options(summary, {}, argc, argv, options)) return core::ExitCode::done;
    if (options.out.empty()) throw core::BadInput("sync needs --out DIR, a folder for the results");
    SyncJob job(options);
    job.place();
    job.write();
    core::write_file(job.out().claim("report.html"), report_html(job.shoot()));
    fmt::print("{}", sync_table(job.shoot()).text());
    job.out().warn_of_leftovers();
    return job.exit_code();
}

}  // namespace
}  // namespace fieldloom::clients::room

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::room::run_sync(argc, argv); });
}
