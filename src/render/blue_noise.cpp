// Ulichney's void-and-cluster method (1993), grown from nothing: each rank goes into the largest void.
#include "fieldloom/render/blue_noise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace fieldloom::render {
namespace {

constexpr int reach = 7;
constexpr float sigma = 1.7F;

NoiseTile make_tile() {
    NoiseTile tile{};
    std::minstd_rand random(1);
    std::vector<float> crowding(tile.size());
    // A little disorder breaks the ties, which would make a lattice.
    for (float& value : crowding) value = 1e-6F * static_cast<float>(random() % 4096);
    for (std::uint32_t rank = 0; rank < tile.size(); ++rank) {
        const auto at = static_cast<int>(std::ranges::min_element(crowding) - crowding.begin());
        tile[at] = rank;
        crowding[at] = std::numeric_limits<float>::infinity();
        for (int y = -reach; y <= reach; ++y) {
            const int row = (at / noise_side + y + noise_side) % noise_side * noise_side;
            for (int x = -reach; x <= reach; ++x) {
                crowding[row + (at + x + noise_side) % noise_side] +=
                    std::exp(static_cast<float>(x * x + y * y) / (-2 * sigma * sigma));
            }
        }
    }
    return tile;
}

}  // namespace

const NoiseTile& blue_noise() {
    static const NoiseTile tile = make_tile();
    return tile;
}

}  // namespace fieldloom::render
