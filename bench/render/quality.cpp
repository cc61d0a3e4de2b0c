// The resolve and TAA against a reference of 256 samples a pixel. TAA runs twice, on its own Halton offsets and on the
// resolve's very samples, and its better figure counts.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/png.hpp"
#include "rows.hpp"
#include "scenes.hpp"
#include "taa.hpp"

namespace fieldloom::bench {
namespace {

constexpr int width = 192;
constexpr int height = 108;
constexpr int reference_side = 16;
constexpr int first_measured = 60;
constexpr int measured_frames = 4;
constexpr std::uint32_t subdivisions = 4;  // Fixed, so that the reference has the same shape.

using Film = std::vector<Light>;

render::ViewSetup setup_of(int scale, bool has_history) {
    return {.width = static_cast<std::uint32_t>(width * scale),
            .height = static_cast<std::uint32_t>(height * scale),
            .background = {0.02F, 0.025F, 0.04F},
            .has_history = has_history};
}

void draw(render::TestRig& rig, const Shot& shot, render::View& view) {
    view.set_camera(shot.camera);
    rig.draw(shot.frame, view);
}

Film reference_of(render::TestRig& rig, const Sequence& sequence) {
    render::View view(rig.device, setup_of(reference_side, false));
    view.set_jitter({0, 0});
    Film film;
    for (int number = first_measured; number < first_measured + measured_frames; ++number) {
        draw(rig, sequence(number), view);
        const Light fine = rig.radiance(view);
        Light& mean = film.emplace_back(std::size_t{width} * height, glm::vec3(0));
        for (int index = 0; index < std::ssize(fine); ++index) {
            const glm::ivec2 pixel =
                glm::ivec2(index % (width * reference_side), index / (width * reference_side)) / reference_side;
            mean[pixel.y * width + pixel.x] += fine[index] / float{reference_side * reference_side};
        }
    }
    return film;
}

template <class Step>
Film film_of(const Step& step) {
    Film film;
    for (int number = 0; number < first_measured + measured_frames; ++number) film.push_back(step(number));
    film.erase(film.begin(), film.begin() + first_measured);
    return film;
}

Film resolve_of(render::TestRig& rig, const Sequence& sequence) {
    render::View view(rig.device, setup_of(1, true));
    return film_of([&](int number) {
        draw(rig, sequence(number), view);
        return rig.radiance(view);
    });
}

Film taa_of(render::TestRig& rig, const Sequence& sequence, bool has_own_offsets) {
    render::View view(rig.device, setup_of(1, false));
    Taa taa({width, height});
    return film_of([&](int number) {
        view.set_jitter(has_own_offsets ? halton_offset(number) : render::jitter_of(number));
        draw(rig, sequence(number), view);
        std::vector<glm::vec2> motions(std::size_t{width} * height, glm::vec2(0));
        std::vector<float> depths(motions.size(), INFINITY);
        const std::vector<render::Candidate> candidates = rig.candidates(view);
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            const std::size_t pixel = index % motions.size();
            if (candidates[index].coverage == 0 || candidates[index].path_length >= depths[pixel]) continue;
            depths[pixel] = candidates[index].path_length;
            motions[pixel] = candidates[index].to_previous;
        }
        return taa.add(rig.radiance(view), motions, depths);
    });
}

/// Errors are taken after a plain tone curve, so that they weigh as they are seen.
glm::vec3 shown(glm::vec3 light) {
    return glm::sqrt(light / (light + 1.0F));
}

/// The RMS of the error, and of its change from frame to frame, in levels of 255.
glm::dvec2 errors_of(const Film& film, const Film& reference) {
    glm::dvec2 sums(0);
    for (std::size_t pixel = 0; pixel < film[0].size(); ++pixel) {
        glm::vec3 last(0);
        for (int frame = 0; frame < measured_frames; ++frame) {
            const glm::vec3 error = shown(film[frame][pixel]) - shown(reference[frame][pixel]);
            sums += glm::dvec2(glm::dot(error, error), frame > 0 ? glm::dot(error - last, error - last) : 0);
            last = error;
        }
    }
    return 255.0 * glm::sqrt(sums / glm::dvec2(measured_frames, measured_frames - 1) / (3.0 * width * height));
}

/// Side by side, each above four times its error.
void write_pictures(const std::filesystem::path& path, const std::vector<Light>& lights) {
    assets::RgbaImage picture{static_cast<std::uint32_t>(width * lights.size()), 2 * height};
    for (int y = 0; y < 2 * height; ++y) {
        for (int x = 0; x < static_cast<int>(picture.width); ++x) {
            const int pixel = y % height * width + x % width;
            glm::vec3 signal = shown(lights[x / width][pixel]);
            if (y >= height) signal = glm::min(4.0F * glm::abs(signal - shown(lights[0][pixel])), 1.0F);
            const glm::u8vec3 bytes(255.0F * signal + 0.5F);
            picture.bytes.insert(picture.bytes.end(), {bytes.r, bytes.g, bytes.b, 255});
        }
    }
    assets::write_png(path, picture);
}

}  // namespace

bool measure_quality(render::TestRig& rig, const std::filesystem::path& pictures) {
    struct Row {
        std::string_view name;
        Sequence sequence;
        double limit;
    };
    const std::vector<Row> rows{{"still", knot_on_ground(0), 0.5},
                                {"scrolling-tubes", spectrum({48, 2, 40}, "tubes", 0.008F, subdivisions), 0.5},
                                {"scrolling-mesh", spectrum({48, 2, 96}, "generated-mesh", 0.008F, subdivisions), 0.5},
                                {"orbiting", knot_on_ground(0.5F), 1},
                                {"uncovering", uncovering(), 1}};
    fmt::print("{:18}{:>8}{:>8}{:>8}{:>10}{:>8}{:>8}{:>8}  verdict\n", "sequence", "RMSE", "TAA's", "ratio", "flicker",
               "TAA's", "ratio", "limit");
    bool all_met = true;
    for (const auto& [name, sequence, limit] : rows) {
        rig.renderer.begin_frame({});
        const Film reference = reference_of(rig, sequence);
        const Film resolved = resolve_of(rig, sequence);
        const Film taa = taa_of(rig, sequence, true);
        const glm::dvec2 ours = errors_of(resolved, reference);
        const glm::dvec2 theirs =
            glm::min(errors_of(taa, reference), errors_of(taa_of(rig, sequence, false), reference));
        const glm::dvec2 ratio = ours / theirs;
        const bool is_met = ratio.x < limit && ratio.y < limit;
        all_met = all_met && is_met;
        fmt::print("{:18}{:8.2f}{:8.2f}{:8.2f}{:10.2f}{:8.2f}{:8.2f}{:8}  {}\n", name, ours.x, theirs.x, ratio.x,
                   ours.y, theirs.y, ratio.y, limit, is_met ? "met" : "MISSED");
        if (!pictures.empty())
            write_pictures(pictures / fmt::format("{}.png", name), {reference.back(), resolved.back(), taa.back()});
    }
    return all_met;
}

}  // namespace fieldloom::bench
