#pragma once

#include <vector>

#include "fieldloom/audio/locate/correlations.hpp"

namespace fieldloom::audio {

/// The steered response power of a whole cell of space. A peak is a few centimetres wide and would slip between the
/// points of a grid, so each pair gives its highest value over all the lags of the cell, much as in Cobos, Marti and
/// Lopez (2011).
class CellPower {
public:
    /// The array must outlive it.
    explicit CellPower(const Array& array) : array_(array) {}

    /// The correlations must outlive the calls that follow.
    void read(const Correlations& correlations);
    /// The sum over the pairs.
    float operator()(glm::dvec3 centre, double radius_m) const;

private:
    const Array& array_;
    const Correlations* correlations_ = nullptr;
    std::vector<std::vector<float>> highest_;  ///< Level N holds the highest of 2^N values from each on.
};

}  // namespace fieldloom::audio
