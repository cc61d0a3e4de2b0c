#include "fieldloom/clients/optics/doe/replay.hpp"

#include <algorithm>

namespace fieldloom::clients::optics::doe {

using fieldloom::optics::Picture;
using fieldloom::optics::Shot;

/// Enough to fill the widest lanes several times with the neighbours that the order gives them.
constexpr std::size_t run_pixels = 128;

void Replay::begin_frame(const Picture* finished) {
    finished_ = finished;
    traced_pixels_ = 0;
}

void Replay::paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) {
    std::vector<std::uint32_t> traced;
    for (std::size_t first = 0; first < pixels.size(); first += run_pixels) {
        const auto run = pixels.subspan(first, std::min(run_pixels, pixels.size() - first));
        const auto count = static_cast<double>(run.size());
        owed_pixels_ += finished_ != nullptr ? retraced_share_ * count : count;
        if (finished_ == nullptr || owed_pixels_ >= count) {
            owed_pixels_ -= count;
            traced.insert(traced.end(), run.begin(), run.end());
            continue;
        }
        for (const std::uint32_t pixel : run) {
            picture.radiance[pixel] = finished_->radiance[pixel];
            picture.unfinished[pixel] = finished_->unfinished[pixel];
        }
    }
    if (!traced.empty()) painter_.paint(shot, traced, picture);
    traced_pixels_ += traced.size();
}

}  // namespace fieldloom::clients::optics::doe
