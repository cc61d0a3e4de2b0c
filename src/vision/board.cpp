#include "fieldloom/vision/board.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldloom::vision {
namespace {

constexpr int columns = 3;
constexpr int rows = 4;
constexpr double pitch = 1.25;  ///< In markers' sides.
constexpr std::size_t fewest_points = 16;
constexpr double still_px = 0.7;
constexpr glm::dvec2 page_mm{200, 270};  ///< Fits on both papers.

/// In markers' sides.
glm::dvec2 board_centre_of(int index) {
    const glm::ivec2 cell(index % columns, index / columns);
    return glm::dvec2(cell.x - (columns - 1) / 2.0, (rows - 1) / 2.0 - cell.y) * pitch;
}

/// `centre_mm` is from the page's middle, with Y up.
std::string marker_svg(int id, glm::dvec2 centre_mm, double side_mm) {
    constexpr int side = MarkerFinder::cells_a_side;
    const std::vector<bool> is_white = marker_cells(id);
    std::string path;
    for (int cell = 0; cell < side * side; ++cell) {
        if (!is_white[cell]) path += fmt::format("M{} {}h1v1h-1z", cell % side, cell / side);
    }
    return fmt::format("<path transform=\"translate({} {}) scale({})\" d=\"{}\"/>\n", centre_mm.x - side_mm / 2,
                       -centre_mm.y - side_mm / 2, side_mm / side, path);
}

std::string caption_svg(double y_mm, std::string_view words) {
    return fmt::format(
        "<text y=\"{}\" fill=\"#777\" font-family=\"sans-serif\" font-size=\"3.5\" "
        "text-anchor=\"middle\">{}</text>\n",
        -y_mm, words);
}

std::string page_svg(std::string_view contents) {
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}mm\" height=\"{1}mm\" viewBox=\"{2} {3} {0} {1}\">\n"
        "<rect x=\"{2}\" y=\"{3}\" width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{4}</svg>\n",
        page_mm.x, page_mm.y, -page_mm.x / 2, -page_mm.y / 2, contents);
}

/// The mean distance that the points of both have moved. Empty if they share none.
std::optional<double> movement_px(const BoardView& before, const BoardView& now) {
    double sum = 0;
    int count = 0;
    for (std::size_t camera = 0; camera < std::min(before.size(), now.size()); ++camera) {
        for (const BoardPoint& point : now[camera]) {
            const auto same = std::ranges::find(before[camera], point.on_board, &BoardPoint::on_board);
            if (same != before[camera].end()) sum += glm::distance(same->pixel, point.pixel), ++count;
        }
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

std::string board_svg() {
    constexpr double side_mm = printed_board_marker_m * 1000;
    std::string contents;
    for (int index = 0; index < columns * rows; ++index) {
        contents += marker_svg(first_board_id + index, board_centre_of(index) * side_mm, side_mm);
    }
    return page_svg(
        contents + caption_svg(129, "+Y") +
        caption_svg(-131, fmt::format("Print at 100%: each black square is {} mm. +X is to the right.", side_mm)));
}

std::string markers_svg(int first_id) {
    constexpr double side_mm = printed_marker_m * 1000;
    std::string contents;
    for (const int index : {0, 1}) {
        const double y_mm = index == 0 ? 68 : -64;
        contents += marker_svg(first_id + index, {0, y_mm}, side_mm) +
                    caption_svg(y_mm - side_mm / 2 - 17,
                                fmt::format("tag-{}, {} mm. Keep a white rim.", first_id + index, side_mm));
    }
    return page_svg(contents);
}

void BoardWatcher::watch(std::span<const std::vector<Marker>> by_camera) {
    BoardView now;
    for (const std::vector<Marker>& markers : by_camera) {
        std::vector<BoardPoint>& points = now.emplace_back();
        for (const Marker& marker : markers) {
            const int index = marker.id - first_board_id;
            for (std::size_t corner = 0; index >= 0 && index < columns * rows && corner < 4; ++corner) {
                points.push_back(
                    {(board_centre_of(index) + marker_corners[corner]) * marker_m_, marker.corners[corner]});
            }
        }
        if (points.size() < fewest_points) points.clear();
    }
    const bool is_still = movement_px(before_, now).value_or(still_px) < still_px;
    still_for_ = is_still ? still_for_ + 1 : 0;
    if (still_for_ == 1) {
        if (!views_.empty() && movement_px(views_.back(), now).value_or(1e9) < 4 * still_px) views_.pop_back();
        views_.push_back(now);
    } else if (is_still && movement_px(views_.back(), now).value_or(still_px) < still_px) {
        // Whoever laid the board down may have hidden it from a camera at first.
        views_.back().resize(now.size());
        for (std::size_t camera = 0; camera < now.size(); ++camera) {
            if (now[camera].size() > views_.back()[camera].size()) views_.back()[camera] = now[camera];
        }
    }
    before_ = std::move(now);
}

}  // namespace fieldloom::vision
