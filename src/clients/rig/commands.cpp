// The module's entry point: `room RIG.toml` and `calibrate`.
#include <fmt/core.h>

#include <csignal>
#include <string_view>

#include "fieldloom/clients/rig/calibrate/command.hpp"
#include "fieldloom/clients/rig/field/stored_field.hpp"
#include "fieldloom/clients/rig/live/show.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/fusion/inspect.hpp"

namespace fieldloom::clients::rig {
namespace {

core::ExitCode run_live_room(int argc, char** argv) {
    const std::optional<LiveOptions> options = parse_live_options(argc, argv);
    if (!options) return core::ExitCode::done;
    if (!options->stored_field.empty()) {
        fmt::print("{}\n", core::to_json(fusion::inspect(read_field(options->stored_field), options->inspect.value())));
        return core::ExitCode::done;
    }
    core::catch_stop_signals();
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a full disk like any other.
    std::signal(SIGPIPE, SIG_IGN);  // A pager or a logger that ends must not end the show.
    return run_show(*options);
}

}  // namespace
}  // namespace fieldloom::clients::rig

int fieldloom_command(int argc, char** argv) noexcept {
    using namespace fieldloom::clients::rig;
    const auto run = std::string_view(argv[1]) == "calibrate" ? run_calibrate : run_live_room;
    return fieldloom::core::run_guarded([&] { return run(argc, argv); });
}
