#pragma once

#include <glm/vec2.hpp>
#include <string>
#include <vector>

// The report's plots, as HTML figures that hold an SVG. All text is given plain.
namespace fieldloom::clients::optics::doe {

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
