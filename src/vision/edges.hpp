#pragma once

#include "fieldloom/vision/markers.hpp"

namespace fieldloom::vision {

/// Fits the black square's edges to the grey levels across them. The detector fits a thresholded picture, which puts
/// every corner about 0.07 pixels up and to the left: an error that all cameras share, and none can reveal.
void sharpen_corners(GrayView picture, Marker& marker);

}  // namespace fieldloom::vision
