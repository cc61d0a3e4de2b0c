// plan_bench CLAIMS: prints the CPU milliseconds of one plan, first with time to spare and then with far too little.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <string>

#include "fieldloom/core/command.hpp"
#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/evidence/plan.hpp"

namespace {

using namespace fieldloom;
using namespace fieldloom::evidence;

double quickest_ms(Planner& planner, const Frame& frame, const Terms& terms) {
    double least_ms = INFINITY;
    for (int run = 0; run < 20; ++run) {
        const std::clock_t began = std::clock();
        planner.plan(frame, built_in_offers, terms);
        least_ms = std::min(least_ms, 1000.0 * static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
    }
    return least_ms;
}

core::ExitCode measure(std::size_t claims) {
    const std::array<float, 8> column{};
    std::vector<std::string> keys(claims);
    std::vector<double> times_ms;
    Frame frame;
    for (std::string& key : keys) {
        key = fmt::format("ring/{}", frame.claims.size());
        frame.resources.push_back({.key = key,
                                   .kind = ResourceKind::rolling_texture,
                                   .extent = {8, 1, 16},
                                   .payload = std::as_bytes(std::span(column))});
        frame.claims.push_back({.id = key, .resource = key});
        times_ms.push_back(1 + field_id(key) % 100);
    }
    Planner planner;
    Costs costs;
    for (int number = 0; number < 8; ++number) costs.note(frame, planner.plan(frame, {}, built_in_offers), times_ms, 0);
    const double roomy_ms = quickest_ms(planner, frame, {.costs = &costs});
    const Budget tight{static_cast<double>(claims) / 100};
    fmt::print("{} {}\n", roomy_ms, quickest_ms(planner, frame, {.budget = tight, .costs = &costs}));
    return core::ExitCode::done;
}

}  // namespace

int main(int argc, char** argv) {
    return core::run_guarded([&] { return argc == 2 ? measure(std::stoul(argv[1])) : core::ExitCode::bad_input; });
}
