#include "fieldloom/audio/locate/echo.hpp"

namespace fieldloom::audio {
namespace {

constexpr double step_m = 0.005;
constexpr int near_steps = 6;
constexpr int far_steps = 80;
/// Planes where there is none reach about 2.5, and the walls of a simulated room 4 to 8.
constexpr double least_significance = 4.5;
constexpr double direct_width_s = 4e-4;
constexpr double slack_s = 3e-5;
constexpr int fewest_ways = 6;

struct Response {
    double sum = 0;  ///< Over the square root of the count, so that noise gives the same whatever that is.
    double strength = 0;
};

Response respond(const Array& array, const Correlations& heard, glm::dvec3 source, const Mirror& mirror) {
    const auto height = [&](glm::dvec3 point) { return glm::dot(point - mirror.point, mirror.normal); };
    if (height(source) <= 0) return {};
    const glm::dvec3 image = source - 2 * height(source) * mirror.normal;
    double sum = 0;
    double direct_sum = 0;
    int ways = 0;
    std::size_t index = 0;
    for (const Array::Pair pair : array.pairs()) {
        const Correlations::Peak direct = heard.peak_near(index, array.lag_s(pair, source), 4 * slack_s);
        for (const auto& [microphone, sign] : {std::pair(pair.a, 1), std::pair(pair.b, -1)}) {
            const glm::dvec3 at = array[microphone].position;
            const double later_s = (glm::distance(at, image) - glm::distance(at, source)) / array.sound_m_s();
            const double lag_s = direct.lag_s + sign * later_s;
            if (later_s < direct_width_s || std::abs(lag_s) > (heard.reach() - 3) * heard.step_s()) continue;
            sum += heard.peak_near(index, lag_s, slack_s).height;
            direct_sum += direct.height * glm::distance(at, source) / glm::distance(at, image);
            ++ways;
        }
        ++index;
    }
    return ways >= fewest_ways && direct_sum > 0 ? Response{sum / std::sqrt(ways), sum / direct_sum} : Response{};
}

}  // namespace

std::optional<Echo> find_echo(const Array& array, const Correlations& heard, glm::dvec3 source, const Mirror& mirror) {
    std::vector<double> elsewhere;
    Response best;
    Echo echo;
    for (int step = -far_steps; step <= far_steps; ++step) {
        const Response response =
            respond(array, heard, source, {mirror.point + step * step_m * mirror.normal, mirror.normal});
        if (response.sum == 0) continue;
        elsewhere.push_back(response.sum);
        if (std::abs(step) <= near_steps && response.sum > best.sum) best = response, echo.offset_m = step * step_m;
    }
    if (std::ssize(elsewhere) < far_steps) return std::nullopt;
    const double usual = quantile(elsewhere, 0.5);
    const double deviation = (quantile(elsewhere, 0.84) - quantile(elsewhere, 0.16)) / 2;
    echo.significance = (best.sum - usual) / deviation;
    echo.strength = best.strength;
    // No wall gives back more than it gets: that is some other source's peak.
    return echo.significance >= least_significance && echo.strength <= 1 ? std::optional(echo) : std::nullopt;
}

}  // namespace fieldloom::audio
