// The tracer on SIMD lanes. shared/tracing.glsl is the same for a compute shader.

#include "fieldloom/optics/tracer/flights.hpp"

#include <cstring>

#if defined(__AVX2__) || defined(__ARM_NEON)
#define FIELDLOOM_TWIN_LANES
#endif
#include "fieldloom/optics/lanes/lanes.hpp"

namespace fieldloom::optics::FIELDLOOM_LANES {
namespace {

// clang-format off
#include "fieldloom/optics/shared/layout.glsl"
#include "fieldloom/optics/shared/ending.glsl"
#include "fieldloom/optics/shared/curve.glsl"
#include "fieldloom/optics/shared/black_hole.glsl"
// clang-format on

/// The part of the shared source that reads the world. Here its functions are members.
struct Kernel {
    explicit Kernel(const FlightJob<Scalar>& job)
        : table(reinterpret_cast<const char*>(job.world)), header(read_header()) {
        header.per_tolerance = 1 / static_cast<Scalar>(job.tolerance);
        header.fixed_step = static_cast<Scalar>(job.fixed_step);
        header.most_steps = static_cast<Scalar>(job.max_steps);
        header.features = job.fixed_step > 0 ? header.features | with_fixed_step : header.features & ~with_fixed_step;
    }

    FUNCTION Quad numbers_from(int first_quad, int index) const {
        using Number [[gnu::may_alias]] = Scalar;
        const Number* numbers = reinterpret_cast<const Number*>(table + sizeof(Quad) * first_quad) + index;
        return {numbers[0], numbers[1], numbers[2], numbers[3]};
    }

    FUNCTION Quad quad_at(int index) const { return numbers_from(index, 0); }

    /// Lanes mostly share a few places, and blending those is far quicker than a gather.
    struct Places {
        int count = 0;
        int index[lane_count];
        Mask lanes[lane_count];
    };

    struct Row {
        Real x, y, z, w;
    };

    /// At least one lane is wanted.
    FUNCTION static Places places_of(Real index, Mask wanted) {
        Places places;
        for (Mask left = wanted; places.count == 0 || any_lane(left); ++places.count) {
            places.index[places.count] = first_of(left, index);
            places.lanes[places.count] = index == places.index[places.count];
            left = left && !places.lanes[places.count];
        }
        return places;
    }

    FUNCTION Row row_from(int first_quad, const Places& places, int ahead) const {
        const Quad first = numbers_from(first_quad, places.index[0] + ahead);
        Row row{first.x, first.y, first.z, first.w};
        for (int place = 1; lane_count > 1 && place < places.count; ++place) {
            const Quad own = numbers_from(first_quad, places.index[place] + ahead);
            const Mask is_here = places.lanes[place];
            row = {select(is_here, own.x, row.x), select(is_here, own.y, row.y), select(is_here, own.z, row.z),
                   select(is_here, own.w, row.w)};
        }
        return row;
    }

    FUNCTION bool has(int features) const { return (header.features & features) != 0; }

    // clang-format off
#include "fieldloom/optics/shared/table.glsl"
#include "fieldloom/optics/shared/media.glsl"
#include "fieldloom/optics/shared/stepping.glsl"
#include "fieldloom/optics/shared/hits.glsl"
#include "fieldloom/optics/shared/passage.glsl"
#include "fieldloom/optics/shared/flight.glsl"
#include "fieldloom/optics/shared/measures.glsl"
    // clang-format on

    const char* table;
    Header header;
};

FUNCTION Vec3 load_vector(const Column<Scalar>* columns, std::size_t first) {
    return {load(&columns[0][first]), load(&columns[1][first]), load(&columns[2][first])};
}

FUNCTION void store_vector(Vec3 vector, Column<Scalar>* columns, std::size_t first) {
    store(vector.x, &columns[0][first]);
    store(vector.y, &columns[1][first]);
    store(vector.z, &columns[2][first]);
}

/// One ray in each lane.
struct Packet {
    Kernel::Flight flight;
    Kernel::Measures measures;
};

/// Neighbours mostly end together. When only a few of a packet still fly, they wait until such stragglers fill a packet
/// of their own, so that finished lanes are refilled without mixing the rays that are still in step.
class Batch {
public:
    explicit Batch(const FlightJob<Scalar>& job) : job_(job), kernel_(job) {}

    void trace() {
        const std::size_t count = job_.rays->count;
        for (std::size_t first = 0; first < count; first += lane_count) {
            Packet& packet = packets_[first / lane_count];
            Rays rays;
            for (int lane = 0; lane < lane_count; ++lane) rays.of_lane[lane] = static_cast<std::uint16_t>(first + lane);
            start(packet, rays, count - first);
            run(packet, rays, count - first <= lane_count && waiting_count_ == 0);
            while (waiting_count_ >= lane_count) run_stragglers(false);
        }
        if (waiting_count_ > 0) run_stragglers(true);
        for (std::size_t first = 0; first < count; first += lane_count) finish(packets_[first / lane_count], first);
    }

private:
    struct Rays {
        std::uint16_t of_lane[lane_count];
    };

    void start(Packet& packet, const Rays& rays, std::size_t remaining) {
        const std::size_t first = rays.of_lane[0];
        const Mask is_used = hn::FirstN(Tag(), remaining < lane_count ? remaining : lane_count);
        const auto padded = [&](const Column<Scalar>* columns) {
            return select(is_used, load_vector(columns, first),
                          Vec3(columns[0][first], columns[1][first], columns[2][first]));
        };
        const Vec3 direction = padded(job_.rays->direction);
        packet.flight = kernel_.launch(padded(job_.rays->origin), direction, load(&job_.rays->is_bound[first]) > 0);
        packet.flight.outcome = select(is_used, packet.flight.outcome, outcome_absorbed);
        if (job_.measures == nullptr) return;
        packet.measures = kernel_.start_measures(packet.flight, direction, padded(job_.measures->target),
                                                 load(&job_.measures->has_target[first]));
        if (job_.on_point != nullptr) {
            report(rays, is_used, packet.flight.position, packet.flight.velocity, 0, packet.flight.throats, false);
        }
    }

    [[gnu::noinline]] void run(Packet& packet, const Rays& rays, bool to_the_end) {
        // Moving a ray to another packet and back costs about as much as this many idle lanes do in a step.
        constexpr int idle_lanes_a_move = 4;
        int idle = 0;
        for (int flying = count_lanes(kernel_.is_flying(packet.flight)); flying > 0;) {
            if (!to_the_end && 2 * flying <= lane_count && idle >= lane_count + idle_lanes_a_move * flying) {
                const Real outcome = packet.flight.outcome;
                for (int lane = 0; lane < lane_count; ++lane) {
                    if (lane_of(outcome, lane) < 0) waiting_[waiting_count_++] = rays.of_lane[lane];
                }
                return;
            }
            const Real throats = packet.flight.throats;
            const Kernel::Leg leg = kernel_.advance_by_step(packet.flight, job_.measures != nullptr);
            if (job_.measures != nullptr) follow(packet, rays, Kernel::Leg(leg), throats);
            idle += lane_count - flying;
            flying = count_lanes(kernel_.is_flying(packet.flight));
        }
    }

    void run_stragglers(bool to_the_end) {
        const int count = waiting_count_ < lane_count ? waiting_count_ : lane_count;
        waiting_count_ -= count;
        Packet packet;
        Rays rays;
        for (int lane = 0; lane < lane_count; ++lane) {
            const int ray = rays.of_lane[lane] = waiting_[waiting_count_ + lane % count];
            copy_lane(packets_[ray / lane_count], ray % lane_count, packet, lane);
        }
        packet.flight.outcome = select(hn::FirstN(Tag(), count), packet.flight.outcome, outcome_absorbed);
        run(packet, rays, to_the_end);
        for (int lane = 0; lane < count; ++lane) {
            copy_lane(packet, lane, packets_[rays.of_lane[lane] / lane_count], rays.of_lane[lane] % lane_count);
        }
    }

    void copy_lane(const Packet& from, int from_lane, Packet& to, int to_lane) const {
        const std::size_t bytes = job_.measures != nullptr ? sizeof(Packet) : sizeof(Kernel::Flight);
        for (std::size_t row = 0; row < bytes; row += sizeof(Real)) {
            std::memcpy(reinterpret_cast<char*>(&to) + row + sizeof(Scalar) * to_lane,
                        reinterpret_cast<const char*>(&from) + row + sizeof(Scalar) * from_lane, sizeof(Scalar));
        }
    }

    /// Measures a leg, and reports points along it.
    [[gnu::noinline]] void follow(Packet& packet, const Rays& rays, const Kernel::Leg& leg, Real throats) {
        const Kernel::Measures before = packet.measures;
        const Kernel::Measures& after = packet.measures;
        kernel_.measure(packet.measures, leg, packet.flight);
        if (job_.on_point == nullptr) return;
        constexpr double most_turn = 0.025;
        const Vec3 turn = normalize(tangent_at(leg.curve, leg.end)) - normalize(leg.curve.c[1]);
        const Real parts = floor(length(turn) / most_turn) + 1;
        Real way = before.path_length;
        for (int part = 1; any_lane(leg.moved && part <= parts); ++part) {
            const Real share = leg.end / parts;
            const auto speed_at = [&](double parts_back) {
                return length(tangent_at(leg.curve, share * (part - parts_back)));
            };
            way += (speed_at(1) + 4 * speed_at(0.5) + speed_at(0)) * share / 6;
            const Mask is_last = part == parts;
            const Mask goes_on_here = is_last && !leg.jumped;
            report(rays, leg.moved && part <= parts,
                   select(goes_on_here, packet.flight.position, point_at(leg.curve, share * part)),
                   select(goes_on_here, packet.flight.velocity, tangent_at(leg.curve, share * part)),
                   select(is_last, after.path_length, way), throats, false);
        }
        report(rays, leg.jumped, packet.flight.position, packet.flight.velocity, after.path_length,
               packet.flight.throats, true);
    }

    [[gnu::noinline]] void report(const Rays& rays, Mask wanted, const Vec3& position, const Vec3& velocity, Real way,
                                  Real throats, bool follows_jump) const {
        const Vec3 direction = normalize(velocity);
        const Real flags = select(wanted, Real(1), Real(0));
        for (int lane = 0; lane < lane_count; ++lane) {
            if (lane_of(flags, lane) == 0) continue;
            const auto own = [&](Real all) { return static_cast<double>(lane_of(all, lane)) + 0; };
            job_.on_point(job_.listener, {rays.of_lane[lane],
                                          {own(position.x), own(position.y), own(position.z)},
                                          {own(direction.x), own(direction.y), own(direction.z)},
                                          own(way),
                                          own(throats),
                                          follows_jump});
        }
    }

    void finish(const Packet& packet, std::size_t first) {
        const Ending ending = kernel_.ending_of(packet.flight);
        EndBatch<Scalar>& ends = *job_.ends;
        store(ending.outcome, &ends.outcome[first]);
        store(ending.object, &ends.object[first]);
        store_vector(ending.position, ends.position, first);
        store_vector(ending.direction, ends.direction, first);
        store_vector(ending.normal, ends.normal, first);
        store(ending.u, &ends.u[first]);
        store(ending.v, &ends.v[first]);
        store_vector(ending.color, ends.color, first);
        store(ending.path_length, &ends.path_length[first]);
        store(ending.steps, &ends.steps[first]);
        store(ending.throats, &ends.throats[first]);
        store(ending.portals, &ends.portals[first]);
        store(ending.boundaries, &ends.boundaries[first]);
        store(ending.media, &ends.media[first]);
        store(ending.energy, &ends.energy[first]);
        store(ending.angular_momentum, &ends.angular_momentum[first]);
        if (job_.measures == nullptr) return;
        MeasureBatch<Scalar>& measures = *job_.measures;
        store(packet.measures.path_length, &measures.path_length[first]);
        store(packet.measures.travel_time, &measures.travel_time[first]);
        store(packet.measures.bending, &measures.bending[first]);
        store(packet.measures.closest_approach, &measures.closest_approach[first]);
        store_vector(packet.measures.closest_point, measures.closest_point, first);
    }

    Packet packets_[batch_rays / lane_count];
    const FlightJob<Scalar>& job_;
    Kernel kernel_;
    std::uint16_t waiting_[2 * lane_count];
    int waiting_count_ = 0;
};

}  // namespace
}  // namespace fieldloom::optics::FIELDLOOM_LANES

namespace fieldloom::optics {

template <>
void fly<FIELDLOOM_LANES::instruction_set>(const FlightJob<FIELDLOOM_LANES::Scalar>& job) {
    FIELDLOOM_LANES::Batch(job).trace();
}

}  // namespace fieldloom::optics
