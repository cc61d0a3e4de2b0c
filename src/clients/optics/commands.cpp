// The module's entry point.
#include <string_view>

#include "fieldloom/clients/optics/doe/command.hpp"
#include "fieldloom/clients/optics/rays_command.hpp"
#include "fieldloom/clients/optics/trace_command.hpp"

int fieldloom_command(int argc, char** argv) noexcept {
    using namespace fieldloom::clients::optics;
    const std::string_view command = argv[1];
    return fieldloom::core::run_guarded([&] {
        if (command == "rays") return rays_command(argc, argv);
        if (command == "doe") return doe_command(argc, argv);
        return trace_command(argc, argv);
    });
}
