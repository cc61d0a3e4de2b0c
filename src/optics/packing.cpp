#include "fieldloom/optics/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <limits>

#include "fieldloom/core/error.hpp"
#include "fieldloom/optics/primitives.hpp"

namespace fieldloom::optics {
namespace {

using glm::dvec3;
using glm::dvec4;

constexpr double widest_f32 = 1e9;  // The fourth power of a distance in masses must be in range.
constexpr std::size_t fewest_fine_primitives = 64;

int feature_of(const Medium& medium) {
    if (medium.kind == MediumKind::kerr && medium.spin == 0) return with_schwarzschild;
    constexpr std::array features{with_luneburg,  with_fisheye,       with_rod,  with_power_law, with_volume,
                                  with_eigenmode, with_schwarzschild, with_kerr, with_ellis};
    return features.at(static_cast<std::size_t>(medium.kind));
}

void add_medium(Quads& media, std::vector<double>& samples, const Medium& medium, std::size_t index) {
    dvec4 shape(0, 0, 0, medium.radius);
    dvec4 law(0);
    dvec4 extent(0);
    double scale = medium.radius;
    if (medium.kind == MediumKind::grin_rod) {
        shape = dvec4(normalize(medium.axis), medium.radius);
        law = {medium.n0 * medium.n0, std::pow(medium.n0 * medium.gradient, 2), medium.length / 2, 0};
        scale = 1 / std::max(std::abs(medium.gradient), 1 / (medium.length + medium.radius));
    } else if (medium.kind == MediumKind::power_law) {
        const bool is_singular = medium.delta != 0 && (medium.exponent < 0 || (medium.n0 == 0 && medium.exponent > 0));
        law = {medium.n0, medium.delta, medium.exponent, is_singular ? medium.radius / 1000 : 0};
    } else if (medium.kind == MediumKind::volume) {
        scale = length(medium.size) / 2;
        shape = dvec4(medium.size / 2.0, scale);
        extent = dvec4(medium.grid->extent, 0);
        law = dvec4((dvec3(extent) - 1.0) / medium.size, samples.size());
        const std::vector<double> coefficients = spline_coefficients(*medium.grid);
        samples.insert(samples.end(), coefficients.begin(), coefficients.end());
    } else if (medium.kind == MediumKind::eigenmode) {
        const double m = std::max(1 + medium.depth * std::sin(medium.phase), 0.0);
        shape.w = 4 * medium.radius;
        law = {medium.amplitude, m, medium.radius * std::clamp(std::log(m) / 2, 0.0, 4.0), 0};
    }
    media.insert(media.end(), {dvec4(medium.center, feature_of(medium)), shape, law,
                               dvec4(scale, index % media_bits, 1 / medium.radius, 0), extent});
}

void describe_metric(Quads& header, const Medium& metric) {
    const double spin = metric.kind == MediumKind::kerr ? metric.spin : 0;
    const double unit = metric.kind == MediumKind::ellis ? metric.throat_radius / 2 : metric.mass;
    header[header_metric] = dvec4(metric.center, unit);
    header[header_spin] = {spin, 1 + std::sqrt(1 - spin * spin), 0, 0};
}

/// The first node is the escape sphere's.
void describe_contents(Quads& header, const Quads& nodes) {
    if (nodes.size() == node_quads) return;
    Bounds all{dvec3(INFINITY), dvec3(-INFINITY)};
    for (std::size_t root = node_quads; root < nodes.size();
         root = node_quads * static_cast<std::size_t>(nodes[root].w)) {
        all = {min(all.low, dvec3(nodes[root + node_low])), max(all.high, dvec3(nodes[root + node_high]))};
    }
    header[header_middle] = dvec4((all.low + all.high) / 2.0, 0);
    header[header_reach] = dvec4((all.high - all.low) / 2.0, 0);
}

/// Fine primitives are those that are at most ten times the median size.
void describe_fine_primitives(Quads& header, const std::vector<Primitive>& primitives) {
    const auto size_of = [](const Primitive& each) { return length(each.bounds.high - each.bounds.low); };
    std::vector<double> sizes(primitives.size());
    std::ranges::transform(primitives, sizes.begin(), size_of);
    const auto median = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, median);
    Bounds all{dvec3(INFINITY), dvec3(-INFINITY)};
    for (const Primitive& each : primitives) {
        if (size_of(each) <= 10 * *median) all = {min(all.low, each.bounds.low), max(all.high, each.bounds.high)};
    }
    header[header_fine_low] = dvec4(all.low, *median / 2);
    header[header_fine_high] = dvec4(all.high, 0);
}

template <class Number>
void append(std::vector<std::uint32_t>& words, std::span<const dvec4> quads) {
    constexpr std::size_t words_a_quad = sizeof(glm::vec<4, Number>) / sizeof(std::uint32_t);
    std::size_t place = words.size();
    words.resize(place + words_a_quad * quads.size());
    for (const dvec4& quad : quads) {
        const glm::vec<4, Number> rounded(quad);
        std::memcpy(&words[place], &rounded, sizeof(rounded));
        place += words_a_quad;
    }
}

}  // namespace

PackedWorld pack(const World& world, Precision precision) {
    if (const std::optional<WorldFault> fault = find_fault(world)) throw core::BadInput(fault->message);
    const Medium* hole = black_hole_of(world);
    if (precision == Precision::f32 && hole != nullptr &&
        world.escape_radius + length(hole->center) > widest_f32 * hole->mass) {
        throw core::BadInput(
            fmt::format("'{}': f32 cannot trace rays over {:g} masses from a black hole; use --precision f64", hole->id,
                        widest_f32));
    }
    Quads header(header_quads, dvec4(0));
    header[header_metric].w = 1;
    int features = with_known_features;
    Quads media;
    std::vector<double> samples;
    const auto add_media = [&](int kinds) {
        for (std::size_t i = 0; i < world.media.size(); ++i) {
            if ((feature_of(world.media[i]) & kinds) != 0) add_medium(media, samples, world.media[i], i);
        }
        return static_cast<double>(media.size()) / medium_quads;
    };
    const double solid_count = add_media(with_solid);
    const double media_count = add_media(with_eigenmode);
    for (const Medium& medium : world.media) {
        features |= feature_of(medium);
        if (is_metric(medium.kind)) describe_metric(header, medium);
    }

    const Surfaces surfaces = surfaces_of(world);
    const bool is_single = precision == Precision::f32;
    const double spacing = is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    Quads nodes;
    std::size_t first = 0;
    for (const std::size_t last : surfaces.group_ends) {
        add_tree(nodes, surfaces.primitives, first, last, 16 * spacing);
        first = last;
    }
    describe_contents(header, nodes);
    if (!world.media.empty() && surfaces.primitives.size() >= fewest_fine_primitives) {
        features |= with_fine_primitives;
        describe_fine_primitives(header, surfaces.primitives);
    }
    if (!world.portals.empty()) features |= with_portals;
    const Stepping& stepping = world.stepping;
    if (stepping.fixed_step > 0) features |= with_fixed_step;
    header[header_counts] = dvec4(solid_count, media_count, nodes.size() / node_quads, surfaces.primitives.size());
    header[header_sizes] = dvec4(surfaces.vertices.size() / vertex_quads, features, world.escape_radius, 0);
    header[header_stepping] = dvec4(tolerance_of(stepping, precision), stepping.fixed_step, stepping.max_steps, 0);

    PackedWorld packed{.precision = precision, .specialisation = {static_cast<std::uint32_t>(features)}};
    const auto add = [&](std::span<const dvec4> quads) {
        (is_single ? append<float> : append<double>)(packed.words, quads);
    };
    add(header);
    add(media);
    add(nodes);
    for (const Primitive& primitive : surfaces.primitives) add(primitive.quads);
    add(surfaces.vertices);
    samples.resize((samples.size() + 11) / 4 * 4);  // Rows are read as two whole quads.
    for (std::size_t i = 0; i < samples.size(); i += 4) {
        add(std::array{dvec4(samples[i], samples[i + 1], samples[i + 2], samples[i + 3])});
    }
    return packed;
}

}  // namespace fieldloom::optics
