#include <fmt/core.h>

#include "rows.hpp"

int main(int count, char** words) try {
    const std::string_view row = count > 1 ? words[1] : "";
    if (row != "quality" && row != "speed") {
        std::fputs("usage: render_bench quality|speed [FOLDER FOR PICTURES]\n", stderr);
        return 2;
    }
    fieldloom::render::TestRig rig;
    fmt::print("{}\n", rig.device.name());
    const auto measure = row == "quality" ? fieldloom::bench::measure_quality : fieldloom::bench::measure_speed;
    return measure(rig, count > 2 ? words[2] : "") ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
