#include "fieldloom/media/video_survey.hpp"

extern "C" {
#include <libavutil/frame.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace fieldloom::media {
namespace {

// Small enough that noise averages out, large enough that a mouth is a few pixels.
constexpr int thumbnail_width = 64;
constexpr int thumbnail_height = 36;
constexpr double comparison_interval_s = 0.11;

float mean_difference(const std::vector<std::uint8_t>& one, const std::vector<std::uint8_t>& other) {
    const int sum = std::transform_reduce(one.begin(), one.end(), other.begin(), 0, std::plus{},
                                          [](int left, int right) { return std::abs(left - right); });
    return static_cast<float>(sum) / static_cast<float>(one.size());
}

}  // namespace

void VideoSurvey::ScalerDeleter::operator()(SwsContext* scaler) const {
    sws_freeContext(scaler);
}

VideoSurvey::VideoSurvey(const std::filesystem::path& path, const VideoInfo& video)
    : video_(video), decoder_(path, video, VideoDecoder::Effort::glance) {}

std::optional<double> VideoSurvey::find_end_s() {
    const double stated_end_s = video_.start_s + video_.duration_s;
    const double frame_s = 1 / video_.rate.hz();
    for (double back_s = frame_s;; back_s = 2 * back_s + 1) {
        decoder_.seek(stated_end_s - back_s);
        if (decoder_.next() != nullptr) break;
        if (back_s > video_.duration_s) return std::nullopt;
    }
    while (decoder_.next() != nullptr) continue;
    return std::min(stated_end_s, decoder_.met_damage() ? decoder_.time_s() + frame_s : decoder_.read_until_s());
}

std::vector<std::uint8_t> VideoSurvey::thumbnail(const AVFrame& frame) {
    // Four rows for each of the thumbnail's are enough.
    const int step = std::max(1, frame.height / (4 * thumbnail_height));
    const int rows = frame.height / step;
    std::array<int, 4> strides{};
    for (std::size_t plane = 0; plane < strides.size(); ++plane) strides[plane] = frame.linesize[plane] * step;
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, rows, static_cast<AVPixelFormat>(frame.format),
                                       thumbnail_width, thumbnail_height, AV_PIX_FMT_GRAY8, SWS_AREA, nullptr, nullptr,
                                       nullptr));
    std::vector<std::uint8_t> pixels(std::size_t{thumbnail_width} * thumbnail_height);
    const std::array<std::uint8_t*, 4> planes{pixels.data()};
    const std::array<int, 4> widths{thumbnail_width};
    if (scaler_) sws_scale(scaler_.get(), frame.data, strides.data(), 0, rows, planes.data(), widths.data());
    return pixels;
}

std::vector<PictureChange> VideoSurvey::measure_changes(double from_s, double to_s) {
    if (from_s < decoder_.time_s() - 1) decoder_.seek(from_s);
    std::vector<PictureChange> changes;
    std::vector<std::uint8_t> earlier;
    double earlier_s = 0;
    for (double wanted_s = from_s; wanted_s <= to_s;) {
        decoder_.skip_to(wanted_s);
        const AVFrame* frame = decoder_.next();
        if (frame == nullptr || decoder_.time_s() > to_s) break;
        if (decoder_.time_s() < wanted_s) continue;
        std::vector<std::uint8_t> later = thumbnail(*frame);
        if (!earlier.empty()) changes.push_back({(earlier_s + decoder_.time_s()) / 2, mean_difference(earlier, later)});
        earlier = std::move(later);
        earlier_s = decoder_.time_s();
        wanted_s = earlier_s + comparison_interval_s;
    }
    return changes;
}

}  // namespace fieldloom::media
