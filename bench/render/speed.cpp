// Whole frames, from planning to the end of the GPU's work. The limits are for an H100.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "fieldloom/assets/png.hpp"
#include "rows.hpp"
#include "scenes.hpp"

namespace fieldloom::bench {
namespace {

constexpr int most_frames = 300;
constexpr std::chrono::seconds patience{5};

struct Times {
    double frame_ms;
    double lowering_ms;
    double resolve_ms;
    double post_ms;
};

/// Of the frame with the median time.
Times time_frames(render::TestRig& rig, const Sequence& sequence, render::View& view) {
    using Clock = std::chrono::steady_clock;
    std::vector<Times> times;
    const Clock::time_point start = Clock::now();
    for (int number = 0; number < most_frames && (number < 3 || Clock::now() < start + patience); ++number) {
        const Shot shot = sequence(number);
        view.set_camera(shot.camera);
        const Clock::time_point began = Clock::now();
        const render::Measurement& measured = rig.draw(shot.frame, view);
        times.push_back({std::chrono::duration<double, std::milli>(Clock::now() - began).count(),
                         measured.packet_ms.at(0), measured.resolve_ms, measured.overhead_ms - measured.resolve_ms});
    }
    std::ranges::sort(times, {}, &Times::frame_ms);
    return times[times.size() / 2];
}

void write_picture(render::TestRig& rig, render::View& view, const std::filesystem::path& path) {
    const render::Picture bgra = view.read_back();
    rig.device.run();
    assets::RgbaImage picture{bgra.width, bgra.height, {bgra.luma, bgra.luma + std::size_t{bgra.stride} * bgra.height}};
    for (std::size_t at = 0; at < picture.bytes.size(); at += 4) std::swap(picture.bytes[at], picture.bytes[at + 2]);
    assets::write_png(path, picture);
}

}  // namespace

bool measure_speed(render::TestRig& rig, const std::filesystem::path& pictures) {
    struct Row {
        std::string_view name;
        Sequence sequence;
        std::uint32_t height;
        double limit_ms;
    };
    const Sequence tubes = spectrum({256, 8, 128}, "tubes", 0.002F);
    const Sequence sheets = spectrum({256, 8, 128}, "generated-mesh", 0.002F);
    const std::vector<Row> rows{{"tubes", tubes, 1080, 2},
                                {"tubes", tubes, 2160, 6},
                                {"mesh", sheets, 1080, 2},
                                {"mesh", sheets, 2160, 6},
                                {"splats", galaxy(2'000'000), 1080, 2}};
    fmt::print("{:8}{:>7}{:>10}{:>10}{:>10}{:>10}{:>8}  verdict\n", "scene", "rows", "frame ms", "lowering", "resolve",
               "post", "limit");
    bool all_met = true;
    for (const auto& [name, sequence, height, limit_ms] : rows) {
        render::View view(
            rig.device,
            {.width = height * 16 / 9, .height = height, .glow = 0.3F, .layout = render::PictureLayout::bgra});
        const Times times = time_frames(rig, sequence, view);
        const bool is_met = times.frame_ms <= limit_ms;
        all_met = all_met && is_met;
        fmt::print("{:8}{:7}{:10.2f}{:10.2f}{:10.2f}{:10.2f}{:8}  {}\n", name, height, times.frame_ms,
                   times.lowering_ms, times.resolve_ms, times.post_ms, limit_ms, is_met ? "met" : "MISSED");
        if (!pictures.empty()) write_picture(rig, view, pictures / fmt::format("{}-{}.png", name, height));
    }
    return all_met;
}

}  // namespace fieldloom::bench
