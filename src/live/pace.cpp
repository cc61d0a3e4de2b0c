#include "fieldloom/live/pace.hpp"

#include <algorithm>
#include <utility>

namespace fieldloom::live {

std::optional<double> Pace::allowance_s(const evidence::Frame& frame, glm::uvec2 size) {
    const std::uint64_t known = encodings_;
    for (const evidence::Claim& claim : frame.claims) encodings_ |= 1ULL << static_cast<unsigned>(claim.encoding);
    std::size_t bytes = 0;
    for (const evidence::Resource& resource : frame.resources) bytes += resource.payload.size();
    const bool has_grown = bytes > 2 * most_bytes_;
    most_bytes_ = std::max(most_bytes_, bytes);
    if (std::exchange(size_, size) != size || encodings_ != known || has_grown) return std::nullopt;
    return 1.2 + 4 * slowest_s_;
}

void Pace::note(double taken_s) {
    slowest_s_ = std::max(taken_s, 0.8 * slowest_s_);
}

}  // namespace fieldloom::live
