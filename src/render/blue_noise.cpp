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
    std::array<float, 2 * reach * reach + 1> falloff{};  // By the squared distance.
    for (std::size_t squared = 0; squared < falloff.size(); ++squared) {
        falloff[squared] = std::exp(static_cast<float>(squared) / (-2 * sigma * sigma));
    }
    NoiseTile tile{};
    std::minstd_rand random(1);
    std::vector<float> crowding(tile.size());
    // A little disorder breaks the ties, which would make a lattice.
    for (float& value : crowding) value = 1e-6F * static_cast<float>(random() % 4096);
    const auto emptiest_in = [&](int row) {
        const auto first = crowding.begin() + row * noise_side;
        return static_cast<int>(std::min_element(first, first + noise_side) - crowding.begin());
    };
    std::array<int, noise_side> emptiest{};
    for (int row = 0; row < noise_side; ++row) emptiest[row] = emptiest_in(row);

    for (std::uint32_t rank = 0; rank < tile.size(); ++rank) {
        const int at = std::ranges::min(emptiest, {}, [&](int texel) { return crowding[texel]; });
        tile[at] = rank;
        crowding[at] = std::numeric_limits<float>::infinity();
        for (int y = -reach; y <= reach; ++y) {
            const int row = (at / noise_side + y + noise_side) % noise_side;
            const float least = crowding[emptiest[row]];
            for (int x = -reach; x <= reach; ++x) {
                crowding[row * noise_side + (at + x + noise_side) % noise_side] += falloff[x * x + y * y];
            }
            if (y == 0 || crowding[emptiest[row]] != least) emptiest[row] = emptiest_in(row);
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
