#pragma once

#include <array>
#include <cstdint>
#include <glm/vec3.hpp>
#include <span>
#include <vector>

#include "fieldloom/optics/schedule/tiles.hpp"

namespace fieldloom::optics::schedule {

/// A picture while it is traced. The scheduler only ever reads it, and only where it has been traced.
struct Canvas {
    TileGrid grid;
    const glm::vec3* radiance = nullptr;  ///< As Picture has it.
};

/// What one probe says of one tile.
struct Seed {
    std::uint32_t tile = 0;
    float risk = 0;
    float confidence = 1;
};

/// Each tile's risk, in the unit of contrast.glsl, and the queue of those that are still to be traced.
class RiskField {
public:
    /// The canvas outlives the field, and is not read yet. `seed` orders tiles of equal risk.
    RiskField(const Canvas& canvas, std::uint64_t seed);

    /// Before all else, once the canvas holds the coarse pass.
    void survey();
    /// Raises tiles to each seed's risk times its confidence.
    void plant(std::span<const Seed> seeds);
    /// Once these tiles are traced: where the preview was wrong up to a tile's side, it is likely wrong beyond. This
    /// follows wires and photon rings through tiles whose corners they miss.
    void learn(std::span<const std::uint32_t> traced);

    /// Removes up to `most` tiles from the queue, riskiest first.
    std::vector<std::uint32_t> take_seeded(std::size_t most);
    std::vector<std::uint32_t> take_rest();

    const std::vector<float>& risks() const { return risks_; }
    /// Tiles that the coarse pass alone would have ranked lower.
    std::size_t raised_by_probes() const { return raised_by_probes_; }

private:
    std::vector<std::uint32_t> take(std::size_t most, int lowest_level);
    /// What a traced tile says of those beside it that still wait.
    std::array<Seed, 4> lessons_of(std::uint32_t tile) const;
    bool raise(std::uint32_t tile, float risk);

    const Canvas& canvas_;
    std::vector<glm::vec3> samples_;  ///< The coarse pass as it is shown, with a border.
    std::vector<float> risks_;
    std::vector<std::uint32_t> shuffled_;
    std::vector<std::uint8_t> taken_;
    /// A tile that is raised stays in its old level too, and is skipped there.
    std::vector<std::vector<std::uint32_t>> levels_;
    std::size_t raised_by_probes_ = 0;
};

/// Tints a picture by risk, from violet at the least that is seeded to yellow, and dims the other tiles.
void draw_risk(const TileGrid& grid, std::span<const float> risks, std::span<std::uint8_t> rgb);

}  // namespace fieldloom::optics::schedule
