#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace fieldloom::audio {

/// Which recordings reach each other through shared sound.
class Groups {
public:
    explicit Groups(std::size_t count) : labels_(count) { std::iota(labels_.begin(), labels_.end(), 0); }

    void join(std::size_t a, std::size_t b) {
        std::ranges::replace(labels_, std::size_t{labels_[b]}, std::size_t{labels_[a]});
    }
    bool together(std::size_t a, std::size_t b) const { return labels_[a] == labels_[b]; }
    std::ptrdiff_t size_of(std::size_t member) const { return std::ranges::count(labels_, labels_[member]); }

private:
    std::vector<std::size_t> labels_;
};

}  // namespace fieldloom::audio
