#pragma once

#include "fieldloom/clients/optics/options.hpp"
#include "fieldloom/optics/ray.hpp"

namespace fieldloom::clients::optics {

/// Brings rays from far away up to the world in double precision. From a distant origin, rounding would blur small
/// things, and in f32 even skip them.
class Approach {
public:
    explicit Approach(const light::World& world);

    /// Moves the origin along the ray, through space that is flat and empty. Gives the distance.
    double bring_near(light::Ray& ray) const;

private:
    double reach_;  ///< From the origin, of all but planes.
    std::vector<light::Object> planes_;
};

}  // namespace fieldloom::clients::optics
