#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/live/sweep.hpp"
#include "fieldloom/clients/rig/calibrate/findings.hpp"
#include "fieldloom/core/page.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr std::string_view style = R"css(
.plots { display: flex; flex-wrap: wrap; gap: 4px 12px }
svg { width: 338px; max-width: 100%; font-size: 11px; fill: var(--soft) }
svg .title { fill: var(--ink); font-size: 12px }
.grid { stroke: var(--line) } .usable { fill: var(--good); opacity: .13 }
polyline { fill: none; stroke: #2f7ed8; stroke-width: 1.4; stroke-linejoin: round }
.faint { stroke: var(--soft); stroke-width: 1 } .mark { stroke: var(--bad); stroke-dasharray: 4 3 }
)css";

using Points = std::vector<std::pair<double, double>>;

struct Axis {
    double low = 0;
    double high = 1;
    bool of_hz = false;  ///< Then it is logarithmic.

    double share(double value) const {
        return std::clamp(of_hz ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low), 0.0,
                          1.0);
    }

    std::vector<double> ticks() const {
        if (of_hz) return {50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000};
        const double decade = std::pow(10, std::floor(std::log10((high - low) / 3)));
        const double fits = (high - low) / 3 / decade;
        const double step = decade * (fits >= 5 ? 5 : fits >= 2 ? 2 : 1);
        std::vector<double> values;
        for (long i = std::lround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
            values.push_back(static_cast<double>(i) * step);
        return values;
    }

    std::string label(double value) const {
        return of_hz && value >= 1000 ? fmt::format("{:g}k", value / 1000) : fmt::format("{:g}", value);
    }
};

constexpr Axis audible{40, 20000, true};

class Plot {
public:
    Plot(std::string_view title, const Axis& across, const Axis& up) : across_(across), up_(up) {
        svg_ = fmt::format(R"(<svg viewBox="0 0 338 200" role="img"><text class="title" x="{}" y="12">{}</text>)", left,
                           title);
        for (const double tick : across.ticks()) {
            mark(tick, "grid");
            svg_ += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(tick), bottom + 15,
                                across.label(tick));
        }
        for (const double tick : up.ticks()) {
            svg_ += fmt::format(
                R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
                left, y(tick), right, left - 5, up.label(tick));
        }
    }

    void mark(double at, std::string_view kind = "mark") {
        svg_ += fmt::format(R"(<path class="{}" d="M{:.1f} {}V{}"/>)", kind, x(at), top, bottom);
    }
    void shade(double from, double to) {
        svg_ +=
            fmt::format(R"(<path class="usable" d="M{0:.1f} {2}H{1:.1f}V{3}H{0:.1f}"/>)", x(from), x(to), top, bottom);
    }
    void draw(const Points& points, std::string_view kind = "") {
        svg_ += fmt::format(R"(<polyline class="{}" points=")", kind);
        for (const auto& [across, up] : points) svg_ += fmt::format("{:.1f},{:.1f} ", x(across), y(up));
        svg_ += "\"/>";
    }
    std::string finish() const { return svg_ + "</svg>\n"; }

private:
    static constexpr int left = 36;
    static constexpr int right = 326;
    static constexpr int top = 22;
    static constexpr int bottom = 178;

    double x(double value) const { return left + (right - left) * across_.share(value); }
    double y(double value) const { return bottom - (bottom - top) * up_.share(value); }

    Axis across_;
    Axis up_;
    std::string svg_;
};

std::string name_of(const audio::PathCalibration& path, const audio::RigCalibration& calibration) {
    const bool has_channels = std::ranges::any_of(
        calibration.paths, [&](const auto& other) { return other.source == path.source && other.channel > 0; });
    return fmt::format("{} → {}{}", path.loudspeaker, path.source,
                       has_channels ? fmt::format(", channel {}", path.channel + 1) : "");
}

std::string figures_of(const audio::PathCalibration& path) {
    std::string bands;
    for (const audio::FrequencyBand& band : path.usable_bands) {
        bands +=
            fmt::format("{}{:.0f} to {:.0f} Hz", bands.empty() ? "usable from " : " and ", band.low_hz, band.high_hz);
    }
    return fmt::format("delay {:.4f} ± {:.4f} ms, drift {:+.2f} ppm, {}{}", path.delay_s * 1e3,
                       path.uncertainty_s * 1e3, path.drift_ppm, bands.empty() ? "too faint in every band" : bands,
                       path.inverted ? ", polarity inverted" : "");
}

std::string figures_of(const audio::CameraCalibration& camera) {
    return fmt::format("latency {:.1f} ± {:.1f} ms, from {} flashes", camera.latency_s * 1e3,
                       camera.uncertainty_s * 1e3, camera.flashes);
}

std::string impulse_plot(const Findings::Impulse& impulse) {
    constexpr double lead_ms = audio::MeasuredPath::impulse_lead_s * 1e3;
    const auto [lowest, highest] = std::ranges::minmax(impulse.samples);
    Points points;
    for (std::size_t i = 0; i < impulse.samples.size(); ++i) {
        points.emplace_back(1e3 * static_cast<double>(i) / impulse.sample_rate - lead_ms,
                            impulse.samples[i] / std::max(-lowest, highest));
    }
    Plot plot("Impulse response, by ms after the direct sound", {-lead_ms, points.back().first}, {-1, 1});
    plot.mark(0);
    plot.draw(points);
    return plot.finish();
}

std::string response_plots(const audio::PathCalibration& path) {
    Points gains;
    Points noises;
    double loudest_db = -200;
    for (const audio::ResponsePoint& point : path.response) {
        gains.emplace_back(point.hz, point.gain_db);
        noises.emplace_back(point.hz, point.gain_db - point.snr_db);
        loudest_db = std::max(loudest_db, point.gain_db);
    }
    const double top_db = 10 * std::ceil(loudest_db / 10 + 0.2);
    Plot gain("Gain and, in grey, noise in dB, by Hz", audible, {top_db - 70, top_db});

    std::vector<Points> delays;
    double longest_ms = 0.2;
    for (const audio::FrequencyBand& band : path.usable_bands) {
        gain.shade(band.low_hz, band.high_hz);
        delays.emplace_back();
        for (const audio::ResponsePoint& point : path.response) {
            if (point.hz < band.low_hz || point.hz > band.high_hz) continue;
            delays.back().emplace_back(point.hz, point.group_delay_s * 1e3);
            longest_ms = std::clamp(1.1e3 * std::abs(point.group_delay_s), longest_ms, 5.0);
        }
    }
    gain.draw(noises, "faint");
    gain.draw(gains);
    Plot delay("Group delay of the first 5 ms in ms, by Hz", audible, {-longest_ms, longest_ms});
    for (const Points& points : delays) delay.draw(points);
    return gain.finish() + delay.finish();
}

std::string flash_plot(const Findings::Flashes& flashes, const audio::CameraCalibration& camera) {
    const double latency_ms = camera.latency_s * 1e3;
    const Axis across{std::min(0.0, latency_ms) - 100, std::max(0.0, latency_ms) + 250};
    Plot plot("Brightness in %, by ms after each click", across, {0, 100});
    for (const std::vector<audio::Glimpse>& glimpses : flashes.glimpses) {
        Points points;
        for (const audio::Glimpse& glimpse : glimpses) {
            const double ms = glimpse.time_s * 1e3;
            if (ms >= across.low && ms <= across.high) points.emplace_back(ms, 100 * glimpse.brightness);
        }
        plot.draw(points);
    }
    plot.mark(latency_ms);
    return plot.finish();
}

std::string section(std::string_view title, std::string_view figures, std::string_view plots) {
    return fmt::format("<section><h2>{}</h2><p>{}</p><div class=\"plots\">\n{}</div></section>\n",
                       core::escape_markup(title), figures, plots);
}

std::string figures_of(const audio::CameraPose& pose) {
    const auto [x, y, z] = pose.position;
    return fmt::format("at {:.3f}, {:.3f}, {:.3f} m, focal length {:.1f} of {} pixels, good to {:.2f} pixels", x, y, z,
                       pose.lens[0], pose.width, pose.error_px);
}

}  // namespace

std::string summary_of(const audio::RigCalibration& calibration) {
    std::string text;
    for (const auto& path : calibration.paths)
        text += fmt::format("{}: {}\n", name_of(path, calibration), figures_of(path));
    for (const auto& camera : calibration.cameras) text += fmt::format("{}: {}\n", camera.source, figures_of(camera));
    for (const auto& pose : calibration.poses) text += fmt::format("{}: {}\n", pose.source, figures_of(pose));
    return text;
}

std::string report_of(const Findings& findings) {
    const audio::RigCalibration& calibration = findings.calibration;
    const std::string title = "Calibration " + core::escape_markup(calibration.id);
    std::string body = fmt::format(
        "<h1>{}</h1>\n<p>Usable bands are green. Dashes mark the direct sound and the start of a flash.</p>\n", title);
    if (!findings.troubles.empty()) {
        body += "<section class=\"trouble\"><h2>Needs attention</h2><ul>";
        for (const std::string& trouble : findings.troubles) body += "<li>" + core::escape_markup(trouble) + "</li>";
        body += "</ul></section>\n";
    }
    for (std::size_t i = 0; i < calibration.paths.size(); ++i) {
        const audio::PathCalibration& path = calibration.paths[i];
        const auto impulse = std::ranges::find(findings.impulses, i, &Findings::Impulse::path);
        body += section(name_of(path, calibration), figures_of(path),
                        (impulse != findings.impulses.end() ? impulse_plot(*impulse) : "") + response_plots(path));
    }
    for (std::size_t i = 0; i < calibration.cameras.size(); ++i) {
        const audio::CameraCalibration& camera = calibration.cameras[i];
        const auto flashes = std::ranges::find(findings.flashes, i, &Findings::Flashes::camera);
        body += section(camera.source, figures_of(camera),
                        flashes != findings.flashes.end() ? flash_plot(*flashes, camera) : "");
    }
    for (const auto& pose : calibration.poses) body += section(pose.source, figures_of(pose), "");
    return core::report_page(title, style, body);
}

}  // namespace fieldloom::clients::rig
