#pragma once

// Private to this layer: what flights.cpp defines, once for each instruction set and precision.

#include <cstdint>

#include "fieldloom/optics/lanes/instruction_set.hpp"
#include "fieldloom/optics/tracer/batch.hpp"

namespace fieldloom::optics {

/// shared/measures.glsl's Measures, in columns. The first two go in, and the rest come out.
template <class Number>
struct alignas(64) MeasureBatch {
    Column<Number> target[3];
    Column<Number> has_target;
    Column<Number> path_length;
    Column<Number> travel_time;
    Column<Number> bending;
    Column<Number> closest_approach;
    Column<Number> closest_point[3];
};

struct PathSample {
    std::size_t ray;  ///< In the batch.
    double position[3];
    double direction[3];
    double length;
    double throats;
    bool follows_jump;
};

template <class Number>
struct FlightJob {
    const std::uint32_t* world;
    double tolerance;
    double fixed_step;
    std::uint32_t max_steps;
    const RayBatch<Number>* rays;
    EndBatch<Number>* ends;
    MeasureBatch<Number>* measures = nullptr;
    /// If set, it gets each ray's points in order. It needs `measures`.
    void (*on_point)(void* listener, const PathSample& sample) = nullptr;
    void* listener = nullptr;
};

template <InstructionSet set, class Number>
void fly(const FlightJob<Number>& job);

}  // namespace fieldloom::optics
