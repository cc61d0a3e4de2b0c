// The module's entry point.
#include "fieldloom/clients/optics/trace_command.hpp"

int fieldloom_command(int argc, char** argv) noexcept {
    using namespace fieldloom::clients::optics;
    return fieldloom::core::run_guarded([&] { return trace_command(argc, argv); });
}
