#include "fieldloom/audio/locate/cell_power.hpp"

#include <array>
#include <bit>

namespace fieldloom::audio {

void CellPower::read(const Correlations& correlations) {
    correlations_ = &correlations;
    highest_.resize(std::bit_width(correlations.lags()));
    highest_[0].assign(correlations.values().begin(), correlations.values().end());
    for (std::size_t level = 1; level < highest_.size(); ++level) {
        const std::vector<float>& finer = highest_[level - 1];
        const std::size_t half = std::size_t{1} << (level - 1);
        highest_[level].resize(finer.size() - half);
        std::transform(finer.data() + half, finer.data() + finer.size(), finer.data(), highest_[level].data(),
                       [](float a, float b) { return std::max(a, b); });
    }
}

float CellPower::operator()(glm::dvec3 centre, double radius_m) const {
    struct Way {
        glm::vec3 direction;
        float length_m;
        float bend;
    };
    std::array<Way, ArraySetup::most_microphones> ways;
    const auto radius = static_cast<float>(radius_m);
    for (std::size_t microphone = 0; microphone < array_.size(); ++microphone) {
        const glm::vec3 way(centre - array_[microphone].position);
        const float length_m = glm::length(way) + 1e-6F;
        ways[microphone] = {way / length_m, length_m, radius / length_m};
    }
    const double seconds_a_metre = 1 / array_.sound_m_s();
    float power = 0;
    std::size_t row = 0;
    for (const Array::Pair pair : array_.pairs()) {
        const Way& a = ways[pair.a];
        const Way& b = ways[pair.b];
        const float spread = std::min(glm::distance(a.direction, b.direction) * (1 + std::max(a.bend, b.bend)), 2.0F);
        const float longer_m = a.length_m - b.length_m;
        const std::size_t first = correlations_->index((longer_m - radius * spread) * seconds_a_metre);
        const std::size_t end = correlations_->index((longer_m + radius * spread) * seconds_a_metre) + 1;
        const std::size_t level = std::bit_width(end - first) - 1;
        power += std::max(highest_[level][row + first], highest_[level][row + end - (std::size_t{1} << level)]);
        row += correlations_->lags();
    }
    return power;
}

}  // namespace fieldloom::audio
