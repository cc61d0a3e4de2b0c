#include "fieldloom/clients/optics/doe/plots.hpp"

#include <fmt/core.h>

#include <cmath>
#include <glm/common.hpp>

#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::optics::doe {
namespace {

using core::escape_markup;

constexpr double left = 54, right = 508, top = 10, bottom = 222;

/// From 0 to a round number, in at most five round steps.
struct Scale {
    explicit Scale(double most) {
        if (most <= 0) most = 1;
        const double decade = std::pow(10, std::floor(std::log10(most / 5)));
        for (const double factor : {10, 5, 2, 1}) {
            if (most / (factor * decade) <= 5.001) step = factor * decade;
        }
        steps = static_cast<int>(std::ceil(most / step - 0.001));
    }

    double x(double value) const { return left + (right - left) * value / (step * steps); }
    double y(double value) const { return bottom - (bottom - top) * value / (step * steps); }

    double step = 1;
    int steps = 1;
};

glm::dvec2 largest_of(const std::vector<Series>& series) {
    glm::dvec2 most(0);
    for (const Series& one : series) {
        for (const glm::dvec2& point : one.points) most = glm::max(most, point);
    }
    return most;
}

std::string rule(double y, std::string_view kind) {
    return fmt::format(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", kind, left, y, right);
}

std::string x_tick(double x, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x, bottom + 15, escape_markup(text));
}

std::string figure(const Axes& axes, const Scale& up, const std::vector<Series>& series, const std::string& marks) {
    std::string grid;
    for (int i = 0; i <= up.steps; ++i) {
        grid += rule(up.y(i * up.step), "grid");
        grid += fmt::format(R"(<text class="end" x="{}" y="{:.1f}">{:g}</text>)", left - 6, up.y(i * up.step) + 4,
                            i * up.step);
    }
    std::string legend;
    for (const Series& one : series) {
        legend += fmt::format(R"(<span class="key series{}{}">{}</span>)", one.tint, one.dashed ? " dashed" : "",
                              escape_markup(one.name));
    }
    return fmt::format(
        R"svg(<figure><h3>{0}</h3><svg viewBox="0 0 520 260" role="img" aria-label="{0}">{1}{2}<text x="{3}" y="256">{4}</text>)svg"
        R"svg(<text transform="translate(11 {5}) rotate(-90)">{6}</text></svg><figcaption>{7}</figcaption></figure>)svg"
        "\n",
        escape_markup(axes.title), grid, marks, (left + right) / 2, escape_markup(axes.x_label), (top + bottom) / 2,
        escape_markup(axes.y_label), legend);
}

}  // namespace

std::string line_plot(const Axes& axes, const std::vector<Series>& series, double y_mark) {
    const glm::dvec2 most = largest_of(series);
    const Scale across(most.x);
    const Scale up(most.y);
    std::string marks = y_mark > 0 && y_mark < most.y ? rule(up.y(y_mark), "mark") : "";
    for (int i = 0; i <= across.steps; ++i)
        marks += x_tick(across.x(i * across.step), fmt::format("{:g}", i * across.step));
    for (const Series& one : series) {
        marks += fmt::format(R"(<polyline class="series{}{}" points=")", one.tint, one.dashed ? " dashed" : "");
        for (const glm::dvec2& point : one.points)
            marks += fmt::format("{:.1f},{:.1f} ", across.x(point.x), up.y(point.y));
        marks += "\"/>";
    }
    return figure(axes, up, series, marks);
}

std::string bar_plot(const Axes& axes, const std::vector<std::string>& categories, const std::vector<Series>& series) {
    const Scale up(largest_of(series).y);
    const double group = (right - left) / static_cast<double>(categories.size());
    const double bar = 0.8 * group / static_cast<double>(series.size());
    std::string marks;
    for (std::size_t i = 0; i < categories.size(); ++i) marks += x_tick(left + group * (i + 0.5), categories[i]);
    for (std::size_t i = 0; i < series.size(); ++i) {
        for (const glm::dvec2& point : series[i].points) {
            marks += fmt::format(
                R"(<rect class="series{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{:.4g}</title></rect>)",
                series[i].tint, left + group * (point.x + 0.1) + bar * i, up.y(point.y), 0.92 * bar,
                bottom - up.y(point.y), point.y);
        }
    }
    return figure(axes, up, series, marks);
}

}  // namespace fieldloom::clients::optics::doe
