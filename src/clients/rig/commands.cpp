// The module's entry point.
#include <algorithm>
#include <array>
#include <string_view>

#include "fieldloom/clients/rig/calibrate/command.hpp"
#include "fieldloom/clients/rig/live/show.hpp"
#include "fieldloom/clients/rig/node_command.hpp"
#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::rig {
namespace {

struct Command {
    std::string_view name;
    core::ExitCode (*run)(int argc, char** argv);
};

constexpr std::array commands{
    Command{"room", run_live_room},
    Command{"calibrate", run_calibrate},
    Command{"node", run_node},
};

}  // namespace
}  // namespace fieldloom::clients::rig

int fieldloom_command(int argc, char** argv) noexcept {
    using namespace fieldloom::clients::rig;
    return fieldloom::core::run_guarded(
        [&] { return std::ranges::find(commands, argv[1], &Command::name)->run(argc, argv); });
}
