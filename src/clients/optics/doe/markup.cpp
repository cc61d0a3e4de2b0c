#include "fieldloom/clients/optics/doe/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "fieldloom/core/page.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::optics::doe {
namespace {

using core::escape_markup;

constexpr std::string_view style = R"css(
.series0 { --tint: #7c8794 } .series1 { --tint: #c98a1b } .series2 { --tint: #8f63c4 } .series3 { --tint: #2f7fe0 }
.series4 { --tint: #15a37f }
section > p { max-width: 780px } .verdict { font-size: 17px; color: var(--ink) }
.across { display: grid; gap: 4px 14px; grid-template-columns: repeat(var(--columns), minmax(130px, 1fr)); margin-bottom: 12px }
figure { margin: 0 } figcaption { font-size: 12px; color: var(--soft) }
img, svg { display: block; width: 100%; border-radius: 3px } .across + table { margin-top: 8px }
text { font-size: 11px; fill: var(--soft); text-anchor: middle } text.end { text-anchor: end }
.grid { stroke: var(--line) } .mark { stroke: var(--soft); stroke-dasharray: 2 3 }
polyline { fill: none; stroke: var(--tint); stroke-width: 2; stroke-linejoin: round } polyline.dashed { stroke-dasharray: 5 4 }
rect { fill: var(--tint) }
.key { margin-right: 14px; white-space: nowrap }
.key::before { content: ""; display: inline-block; width: 16px; margin-right: 5px; vertical-align: middle; border-top: 3px solid var(--tint) }
.key.dashed::before { border-top-style: dashed }
)css";

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
        std::uint32_t word = 0;
        for (std::size_t i = 0; i < count; ++i)
            word |= std::uint32_t{static_cast<std::uint8_t>(bytes[at + i])} << (16 - 8 * i);
        for (std::size_t i = 0; i < 4; ++i) text += i <= count ? digits[word >> (18 - 6 * i) & 63U] : '=';
    }
    return text;
}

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

std::string page(std::string_view title, const std::string& body) {
    return core::report_page(escape_markup(title), style, body);
}

std::string table(const Row& heads, const std::vector<Row>& rows, std::size_t labels) {
    const auto line = [&](const Row& cells, std::string_view tag) {
        std::string html = "<tr>";
        for (std::size_t i = 0; i < cells.size(); ++i) {
            html +=
                fmt::format("<{0}{1}>{2}</{0}>", tag, i < labels ? "" : " class=\"number\"", escape_markup(cells[i]));
        }
        return html + "</tr>\n";
    };
    std::string html = "<table>" + line(heads, "th");
    for (const Row& row : rows) html += line(row, "td");
    return html + "</table>\n";
}

std::string section(std::string_view title, std::string_view words, const std::string& content) {
    return fmt::format("<section><h2>{}</h2>\n<p>{}</p>\n{}</section>\n", escape_markup(title), escape_markup(words),
                       content);
}

std::string across(int columns, const std::string& figures) {
    return fmt::format("<div class=\"across\" style=\"--columns:{}\">{}</div>\n", columns, figures);
}

std::string png_figure(std::string_view file, std::string_view caption) {
    return fmt::format(
        R"(<figure><img alt="{0}" src="data:image/png;base64,{1}"><figcaption>{0}</figcaption></figure>)",
        escape_markup(caption), base64(file));
}

std::string line_plot(const Axes& axes, const std::vector<Series>& series, double y_mark) {
    const glm::dvec2 most = largest_of(series);
    const Scale along(most.x);
    const Scale up(most.y);
    std::string marks = y_mark > 0 && y_mark < most.y ? rule(up.y(y_mark), "mark") : "";
    for (int i = 0; i <= along.steps; ++i)
        marks += x_tick(along.x(i * along.step), fmt::format("{:g}", i * along.step));
    for (const Series& one : series) {
        marks += fmt::format(R"(<polyline class="series{}{}" points=")", one.tint, one.dashed ? " dashed" : "");
        for (const glm::dvec2& point : one.points)
            marks += fmt::format("{:.1f},{:.1f} ", along.x(point.x), up.y(point.y));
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
