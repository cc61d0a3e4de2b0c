#include "fieldloom/media/video_filter.hpp"

#include "fieldloom/core/module.hpp"

namespace fieldloom::media {

std::unique_ptr<VideoFilter> make_video_filter(const AVFrame& like, const std::string& chain) {
    static const auto make = reinterpret_cast<decltype(&fieldloom_video_filter)>(
        core::load_entry("filters", "fieldloom_video_filter", "reshaping a picture"));
    return std::unique_ptr<VideoFilter>(make(like, chain.c_str()));
}

}  // namespace fieldloom::media
