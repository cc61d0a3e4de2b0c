#include "fieldloom/clients/room/program/stem_feed.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr double lead_in_s = 0.1;  // The first spectrum looks a little way back.
constexpr std::int64_t block_frames = 4096;
constexpr std::int64_t most_level_probes = 1500;
constexpr double loud_quantile = 0.97;
constexpr double rare_quantile = 0.995;
constexpr float rare_power_share = 0.05F;
constexpr double quietest_loud_amplitude = 1e-5;  // -100 dBFS. A dead channel stays flat.

}  // namespace

StemFeed::StemFeed(const ProgramLane& lane, double stem_start_s, double from_s)
    : lane_(lane),
      stem_(lane.stem),
      stem_start_s_(stem_start_s),
      next_frame_(frame_at(from_s - lead_in_s)),
      block_(block_frames) {
    for (const audio::TimeMap& map : lane.maps) {
        for (const audio::Segment& segment : map.segments) {
            runs_.push_back({frame_at(segment.anchors.front().reference_s),
                             frame_at(segment.anchors.back().reference_s), &segment});
        }
    }
    std::ranges::sort(runs_, {}, &Run::first);
}

std::int64_t StemFeed::frame_at(double room_time_s) const {
    return std::llround((room_time_s - stem_start_s_) * stem_.sample_rate());
}

double StemFeed::room_time_s(std::int64_t frame) const {
    return stem_start_s_ + static_cast<double>(frame) / stem_.sample_rate();
}

/// A high quantile of the loudest band, over moments spread evenly through what was recorded.
double StemFeed::loud_amplitude(const audio::BandScale& scale, double step_s) {
    audio::SpectrumAnalyser analyser(scale, stem_.sample_rate(), step_s);
    std::vector<float> samples(analyser.span());
    std::vector<float> bands(scale.bands);
    std::vector<float> loudest;

    std::int64_t recorded = 0;
    for (const Run& run : runs_) recorded += run.end - run.first;
    const auto stride =
        std::max<std::int64_t>(std::llround(step_s * stem_.sample_rate()), recorded / most_level_probes + 1);
    for (const Run& run : runs_) {
        for (std::int64_t first = run.first; first < run.end; first += stride) {
            stem_.read(lane_.channel, first, samples);
            std::ranges::fill(bands, 0.0F);
            analyser.add_power(samples, bands);
            // A gate's digital silence says nothing of the level.
            const float power = std::ranges::max(bands);
            if (std::isnormal(power)) loudest.push_back(power);
        }
    }
    if (loudest.empty()) return 0;
    // Where sound is rare, as claps are, the usual quantile is only the noise between them.
    return std::sqrt(
        std::max(audio::quantile(loudest, loud_quantile), rare_power_share * audio::quantile(loudest, rare_quantile)));
}

fieldloom::room::StreamDescriptor StemFeed::describe(std::string id, const audio::BandScale& scale, double step_s) {
    fieldloom::room::Calibration calibration{
        .id = id + "/sync",
        .drift_ppm = lane_.maps.empty() ? 0 : lane_.maps.front().drift_ppm(),
        .uncertainty_s = 0.5 / stem_.sample_rate(),  // Stamps are whole stem frames.
        .confidence = lane_.confidence,
        .gain = 1 / std::max(loud_amplitude(scale, step_s), quietest_loud_amplitude)};
    return {.id = std::move(id), .samples = {stem_.sample_rate(), 1}, .calibration = std::move(calibration)};
}

void StemFeed::fill(fieldloom::room::Stream& stream, double until_s) {
    next_frame_ = std::max(next_frame_, frame_at(until_s - fieldloom::room::Window::usual_length_s));
    while (room_time_s(next_frame_) < until_s) {
        while (next_run_ < runs_.size() && runs_[next_run_].end <= next_frame_) ++next_run_;
        const Run* run = next_run_ < runs_.size() ? &runs_[next_run_] : nullptr;
        const double now_s = room_time_s(next_frame_);
        std::int64_t frames = block_frames;
        if (run != nullptr && run->first <= next_frame_) {
            frames = std::min(frames, run->end - next_frame_);
            const std::span<float> block = std::span(block_).first(frames);
            stem_.read(lane_.channel, next_frame_, block);
            stream.append({run->segment->source_s(now_s), now_s}, block);
        } else {
            if (run != nullptr) frames = std::min(frames, run->first - next_frame_);
            stream.append_gap(now_s, frames);
        }
        next_frame_ += frames;
    }
}

}  // namespace fieldloom::clients::room
