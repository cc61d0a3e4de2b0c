#include "fieldloom/vision/markers.hpp"

#include <apriltag/apriltag.h>
#include <apriltag/tag36h11.h>

#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "fieldloom/vision/edges.hpp"

namespace fieldloom::vision {

MarkerFinder::MarkerFinder()
    : family_(tag36h11_create(), tag36h11_destroy), detector_(apriltag_detector_create(), apriltag_detector_destroy) {
    apriltag_detector_add_family(detector_.get(), family_.get());
    detector_->quad_decimate = 1;
    detector_->refine_edges = false;  // It only makes up for decimation.
}

std::vector<Marker> MarkerFinder::find(GrayView picture) {
    if (std::min(picture.width, picture.height) < 2 * cells_a_side) return {};
    // With no blur asked for, the library only reads the pixels.
    image_u8_t image{picture.width, picture.height, picture.stride, const_cast<std::uint8_t*>(picture.pixels)};
    const std::unique_ptr<zarray_t, void (*)(zarray_t*)> found(apriltag_detector_detect(detector_.get(), &image),
                                                               apriltag_detections_destroy);
    std::vector<Marker> markers;
    for (int index = 0; index < zarray_size(found.get()); ++index) {
        apriltag_detection_t* detection = nullptr;
        zarray_get(found.get(), index, &detection);
        Marker& marker = markers.emplace_back(Marker{detection->id});
        for (int corner = 0; corner < 4; ++corner) {
            marker.corners[corner] = {detection->p[corner][0], detection->p[corner][1]};
        }
        sharpen_corners(picture, marker);
    }
    return markers;
}

std::vector<Marker> MarkerFinder::find_near(GrayView picture, const Marker& before) {
    glm::dvec2 low = before.corners[0];
    glm::dvec2 high = low;
    for (const glm::dvec2 corner : before.corners) low = glm::min(low, corner), high = glm::max(high, corner);
    const double margin = 24 + glm::distance(low, high) / 4;
    const glm::ivec2 size(picture.width, picture.height);
    const glm::ivec2 first = glm::clamp(glm::ivec2(low - margin), glm::ivec2(0), size - 1);
    const glm::ivec2 end = glm::clamp(glm::ivec2(high + margin), first, size);
    const GrayView part{picture.pixels + static_cast<std::ptrdiff_t>(first.y) * picture.stride + first.x,
                        end.x - first.x, end.y - first.y, picture.stride};
    std::vector<Marker> markers = find(part);
    for (Marker& marker : markers) {
        for (glm::dvec2& corner : marker.corners) corner += first;
    }
    return markers;
}

std::vector<bool> marker_cells(int id) {
    constexpr int side = MarkerFinder::cells_a_side;
    const std::unique_ptr<apriltag_family, void (*)(apriltag_family*)> family(tag36h11_create(), tag36h11_destroy);
    std::vector<bool> cells(side * side);
    for (std::uint32_t bit = 0; bit < family->nbits; ++bit) {
        cells[family->bit_y[bit] * side + family->bit_x[bit]] =
            (family->codes[id] >> (family->nbits - 1 - bit) & 1) != 0;
    }
    return cells;
}

}  // namespace fieldloom::vision
