#pragma once

#include <functional>
#include <span>
#include <vector>

namespace fieldloom::media {

/// Reads several sources of one rate as one, with the channels of each after those of the one before.
class SideBySide {
public:
    /// Fills the span with interleaved frames and returns how many; fewer than fit only at the end.
    using Source = std::function<std::size_t(std::span<float>)>;

    void add(int channels, Source source);
    int channels() const { return channels_; }

    /// As a Source. It lasts as long as the longest; the others end in silence.
    std::size_t read(std::span<float> interleaved);

private:
    struct Lane {
        std::size_t channels;
        Source source;
    };
    std::vector<Lane> lanes_;
    std::vector<float> block_;
    int channels_ = 0;
};

}  // namespace fieldloom::media
