#pragma once

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics {

using glm::dvec3;
using std::numbers::pi;

constexpr dvec3 x_axis(1, 0, 0);
constexpr dvec3 y_axis(0, 1, 0);
constexpr dvec3 z_axis(0, 0, 1);

/// Each test runs in both precisions.
class Tracing : public testing::TestWithParam<Precision> {
protected:
    /// What the default tolerance promises.
    static double accuracy() { return GetParam() == Precision::f32 ? 1e-4 : 1e-8; }

    std::vector<RayEnd> trace_all(const std::vector<Ray>& rays) const {
        return CpuTracer(world, GetParam()).trace(rays, world.stepping);
    }
    RayEnd trace(dvec3 origin, dvec3 direction) const { return trace_all({{origin, direction}})[0]; }

    double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random); }
    dvec3 any_direction() {
        std::normal_distribution<double> normal;
        return normalize(dvec3{normal(random), normal(random), normal(random)});
    }
    dvec3 any_across(dvec3 direction) { return normalize(cross(direction, any_direction())); }

    static void expect_at(dvec3 found, dvec3 truth, double scale = 1) {
        EXPECT_LE(distance(found, truth), accuracy() * scale)
            << found.x << ' ' << found.y << ' ' << found.z << " is not " << truth.x << ' ' << truth.y << ' ' << truth.z;
    }

    World world;
    std::mt19937 random{7};
};

}  // namespace fieldloom::optics
