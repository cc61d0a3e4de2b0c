#include "fieldloom/optics/look/look.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>
#include <glm/vec4.hpp>
#include <map>
#include <numbers>

namespace fieldloom::optics {
namespace {

#define CONSTANT [[maybe_unused]] constexpr
#include "fieldloom/optics/look/shaders/layout.glsl"

static_assert(static_cast<int>(Shape::sphere) == finish_on_sphere && static_cast<int>(Shape::mesh) == finish_on_mesh);

/// The CIE 1931 observer, by the fit of Wyman, Sloan and Shirley (2013).
glm::dvec3 xyz_of(double nm) {
    const auto lobe = [&](double peak, double below, double above) {
        return std::exp(-0.5 * std::pow((nm - peak) * (nm < peak ? below : above), 2));
    };
    return {
        0.362 * lobe(442.0, 0.0624, 0.0374) + 1.056 * lobe(599.8, 0.0264, 0.0323) - 0.065 * lobe(501.1, 0.0490, 0.0382),
        0.821 * lobe(568.8, 0.0213, 0.0247) + 0.286 * lobe(530.9, 0.0613, 0.0322),
        1.217 * lobe(437.0, 0.0845, 0.0278) + 0.681 * lobe(459.0, 0.0385, 0.0725)};
}

/// Over the spectral radiance at 555 nm.
glm::dvec3 blackbody_rgb(double kelvin) {
    const glm::dmat3 to_rgb(3.2406, -0.9689, 0.0557, -1.5372, 1.8758, -0.2040, -0.4986, 0.0415, 1.0570);
    glm::dvec3 xyz(0);
    for (int nm = 380; nm <= 780; nm += 10) {
        const double ratio = 555.0 / nm;
        xyz += xyz_of(nm) * std::pow(ratio, 5) * std::expm1(photon_k / kelvin) / std::expm1(ratio * photon_k / kelvin);
    }
    return to_rgb * xyz;
}

glm::dvec3 blackbody_color(double kelvin) {
    static const double white = blackbody_rgb(white_k).g;
    return glm::max(blackbody_rgb(kelvin) / white, 0.0);
}

class Packer {
public:
    explicit Packer(std::size_t finishes) : words_(4 * (look_finishes + finish_quads * finishes)) {}

    void put(std::size_t quad, glm::vec4 numbers) {
        for (int part = 0; part < 4; ++part) words_[4 * quad + part] = std::bit_cast<std::uint32_t>(numbers[part]);
    }

    void put_image(std::size_t quad, const Image* image, int wrapping_axes) {
        if (image == nullptr) return;
        const auto [place, is_new] = places_.try_emplace(image, words_.size() / 4);
        if (is_new) words_.insert(words_.end(), image->texels.begin(), image->texels.end());
        words_.resize((words_.size() + 3) / 4 * 4);
        put(quad, {place->second, image->width, image->height, wrapping_axes});
    }

    void put_sky(std::size_t at, const Sky& sky) {
        put(at + sky_settings, {static_cast<int>(sky.kind), sky.brightness, sky.seed, sky.clouds});
        put(at + sky_color, {sky.color, sky.haze});
        put(at + sky_horizon, {sky.horizon_color, glm::radians(sky.star_degrees)});
        put(at + sky_sun, {glm::normalize(sky.sun), 0});
        put(at + sky_sun_color, {sky.sun_color, 0});
        put(at + sky_ambient, {sky.ambient, 0});
        put_image(at + sky_image, sky.image.get(), 1);
        for (int axis = 0; axis < 3; ++axis) put(at + sky_axes + axis, {sky.rotation[axis], 0});
    }

    void put_blackbody() {
        put(look_white, {std::expm1(1.0 * photon_k / white_k) / blackbody_color(white_k), 0});
        for (int step = 0; step <= blackbody_steps + 1; ++step) {
            const double share = std::min(step, blackbody_steps) / (blackbody_steps + 1e-6);
            const double kelvin = std::max<double>(white_k * share / (1 - share), coldest_k);
            words_[4 * look_blackbody + step] = as_texel(blackbody_color(kelvin));
        }
    }

    void put_finish(std::size_t at, const Finish& finish, const Object& object, std::uint32_t field) {
        double squares = 1 / finish.pattern_size;
        if (object.shape == Shape::sphere) {
            // An even number of them goes round, so that they meet at the back.
            const double half_way = std::numbers::pi * object.radius;
            squares = std::max(std::round(half_way * squares), 1.0) / half_way;
        }
        glm::dvec3 covered = object.shape == Shape::disk ? glm::dvec3(2 * object.radius) : object.size;
        if (object.shape == Shape::plane && finish.image) {
            covered = finish.pattern_size * glm::dvec3(1, 1.0 * finish.image->height / finish.image->width, 1);
        }
        put(at + finish_color, {finish.color, finish.emission});
        put(at + finish_pattern, {finish.pattern_color, static_cast<int>(finish.pattern)});
        put(at + finish_settings, {static_cast<int>(object.shape), squares, finish.roughness, 0});
        words_[4 * (at + finish_settings) + 3] = field;
        const bool repeats = object.shape == Shape::plane || object.shape == Shape::mesh;
        put_image(at + finish_image, finish.image.get(), repeats ? 2 : object.shape == Shape::sphere ? 1 : 0);
        put(at + finish_center, {object.center, object.radius});
        const glm::dmat3 axes =
            object.shape == Shape::plane || object.shape == Shape::disk ? frame_about(object.normal) : object.rotation;
        for (int axis = 0; axis < 3; ++axis) put(at + finish_axes + axis, {axes[axis], covered[axis]});
    }

    void put_accretion(std::size_t at, const Accretion& accretion, const Object& disk, const Medium& hole) {
        const double spin = hole.spin * (disk.normal.z > 0 ? 1 : -1);
        const double photon_orbit = 2 * (1 + std::cos(2 * std::acos(-spin) / 3));
        const double edge = std::sqrt(std::max(std::pow(disk.inner_radius / hole.mass, 2) - spin * spin, 0.0));
        const double luminance = glm::dot(blackbody_color(accretion.temperature_k), {0.2126, 0.7152, 0.0722}) /
                                 std::expm1(photon_k / accretion.temperature_k);
        put(at + finish_accretion,
            {accretion.temperature_k, 1 / luminance, std::max(edge, photon_orbit), accretion.streaks});
    }

    std::vector<std::uint32_t> take() { return std::move(words_); }

private:
    std::vector<std::uint32_t> words_;
    std::map<const Image*, std::size_t> places_;
};

}  // namespace

std::uint32_t as_texel(glm::vec3 color) {
    constexpr float brightest = 65408;
    for (int part = 0; part < 3; ++part)
        color[part] = std::isfinite(color[part]) ? std::clamp(color[part], 0.0F, brightest) : 0;
    // The margin keeps the greatest from being rounded up to 512.
    const int exponent = std::max(std::ilogb(std::max({color.r, color.g, color.b, 1e-9F}) * 1.001F), -16) + 16;
    const glm::uvec3 parts(color * std::ldexp(1.0F, 24 - exponent) + 0.5F);
    return parts.r | parts.g << 9U | parts.b << 18U | static_cast<std::uint32_t>(exponent) << 27U;
}

std::uint32_t features_of(const Look& look) {
    std::uint32_t features = look.has_shadows ? uses_shadows : 0;
    for (const Sky& sky : {look.sky, look.far_sky.value_or(look.sky)}) {
        features |= 1U << static_cast<unsigned>(sky.kind);
        if (sky.clouds > 0) features |= uses_clouds;
    }
    for (const Finish& finish : look.finishes) {
        if (finish.pattern != Pattern::none) features |= uses_patterns;
        if (finish.pattern == Pattern::marble) features |= uses_marble;
        if (finish.image) features |= uses_images;
        if (finish.accretion) features |= uses_accretion;
    }
    return features;
}

std::vector<std::uint32_t> pack(const Look& look, const World& world, const std::vector<std::uint32_t>& fields) {
    Packer packer(world.objects.size());
    const Medium* hole = black_hole_of(world);
    if (hole != nullptr) packer.put(look_hole, {hole->center, hole->mass});
    packer.put(look_settings, {hole != nullptr ? hole->spin : 0, look.exposure, look.far_sky.has_value(), 0});
    packer.put_sky(look_skies, look.sky);
    if (look.far_sky) packer.put_sky(look_skies + sky_quads, *look.far_sky);
    packer.put_blackbody();
    for (std::size_t object = 0; object < world.objects.size(); ++object) {
        const std::size_t at = look_finishes + finish_quads * object;
        const Finish& finish = look.finishes.at(object);
        packer.put_finish(at, finish, world.objects[object], fields.empty() ? 0 : fields[object]);
        if (finish.accretion && hole != nullptr)
            packer.put_accretion(at, *finish.accretion, world.objects[object], *hole);
    }
    return packer.take();
}

}  // namespace fieldloom::optics
