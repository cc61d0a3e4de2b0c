#include "fieldloom/room/live/simulation/portrait.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fieldloom::room {
namespace {

struct Paint {
    std::uint8_t luma, blue, red;
};

constexpr Paint wall{52, 140, 121};
constexpr Paint white{235, 128, 128};
constexpr Paint black{16, 128, 128};
constexpr Paint skin{172, 108, 148};
constexpr std::array shirts{Paint{112, 104, 184}, Paint{124, 160, 84}, Paint{160, 72, 146}, Paint{96, 168, 148}};
constexpr int time_bits = 24;

struct Canvas {
    int width;
    int height;
    std::vector<std::uint8_t> nv12 = std::vector<std::uint8_t>(std::size_t{3} * width * height / 2);

    void row(int y, int left, int right, Paint paint) {
        left = std::clamp(left, 0, width);
        right = std::clamp(right, left, width);
        if (y < 0 || y >= height) return;
        std::fill_n(nv12.data() + y * width + left, right - left, paint.luma);
        if (y % 2 != 0) return;
        std::uint8_t* chroma = nv12.data() + (height + y / 2) * width;
        for (int x = left / 2; x < right / 2; ++x) {
            chroma[2 * x] = paint.blue;
            chroma[2 * x + 1] = paint.red;
        }
    }

    void oval(double x, double y, double half_width, double half_height, Paint paint) {
        for (int line = static_cast<int>(std::ceil(y - half_height)); line <= y + half_height; ++line) {
            const double reach = half_width * std::sqrt(std::max(0.0, 1 - std::pow((line - y) / half_height, 2)));
            row(line, static_cast<int>(x - reach), static_cast<int>(x + reach), paint);
        }
    }
};

}  // namespace

std::vector<std::uint8_t> paint_portrait(int width, int height, std::span<const Sitter> sitters, double true_s,
                                         bool flash) {
    Canvas canvas{width, height};
    for (int y = 0; y < height; ++y) canvas.row(y, 0, width, flash ? white : wall);
    const auto seats = static_cast<double>(sitters.size());
    for (std::size_t seat = 0; seat < sitters.size() && !flash; ++seat) {
        const double size = std::min(0.22 * height, 0.2 * width / seats);
        const double x = width * (static_cast<double>(seat) + 0.5) / seats;
        const double y = height - 2.4 * size;
        canvas.oval(x, height, 1.7 * size, 1.5 * size, shirts[sitters[seat].talker % shirts.size()]);
        canvas.oval(x, y, 0.82 * size, size, skin);
        for (const double side : {-0.3, 0.3})
            canvas.oval(x + side * size, y - 0.2 * size, 0.08 * size, 0.1 * size, black);
        canvas.oval(x, y + 0.45 * size, 0.28 * size, (0.03 + 0.22 * sitters[seat].mouth) * size, black);
    }
    const std::int64_t milliseconds = std::llround(1000 * true_s);
    for (int y = height - height / 18; y < height; ++y) {
        for (int bit = 0; bit < time_bits; ++bit) {
            const bool is_set = ((milliseconds >> bit) & 1) != 0;
            canvas.row(y, bit * width / time_bits, (bit + 1) * width / time_bits, is_set ? white : black);
        }
    }
    return std::move(canvas.nv12);
}

}  // namespace fieldloom::room
