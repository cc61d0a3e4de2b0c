#pragma once

#include <glm/vec2.hpp>
#include <string>
#include <string_view>
#include <vector>

// The parts of the report's page. Text is given plain; a body, content and figures are HTML.
namespace fieldloom::clients::optics::doe {

using Row = std::vector<std::string>;

std::string page(std::string_view title, const std::string& body);
std::string section(std::string_view title, std::string_view words, const std::string& content);
/// The first `labels` columns are text, and the rest numbers.
std::string table(const Row& heads, const std::vector<Row>& rows, std::size_t labels);
std::string across(int columns, const std::string& figures);
/// It holds the file's bytes.
std::string png_figure(std::string_view file, std::string_view caption);

/// Its colour is that of the CSS class `series0`, `series1`..., by `tint`.
struct Series {
    std::string name;
    int tint = 0;
    std::vector<glm::dvec2> points;
    bool dashed = false;
};

struct Axes {
    std::string title;
    std::string x_label;
    std::string y_label;
};

/// Both axes start at 0. A dotted rule is drawn at `y_mark`, if that is above 0.
std::string line_plot(const Axes& axes, const std::vector<Series>& series, double y_mark = 0);

/// A group of bars for each category, with one bar of each series. A point's x is its category's index.
std::string bar_plot(const Axes& axes, const std::vector<std::string>& categories, const std::vector<Series>& series);

}  // namespace fieldloom::clients::optics::doe
