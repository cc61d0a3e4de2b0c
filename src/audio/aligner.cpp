#include "fieldloom/audio/aligner.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

constexpr int zero_crossings = 64;
constexpr std::int64_t block_frames = 8192;

/// The part of a recording that the resampler still needs, a row for each channel. Silence surrounds it.
class SourceWindow {
public:
    SourceWindow(int channels, SampleSource source) : rows_(channels), source_(std::move(source)) {}

    /// Frames `first` to `end` of one channel; `first` must not fall behind that of an earlier call.
    std::span<const float> view(std::size_t channel, std::int64_t first, std::int64_t end) {
        if (held() == 0) first_ = std::min(first_, first);
        while (first_ + held() < end) {
            discard_before(first);
            extend();
        }
        return std::span(rows_[channel]).subspan(first - first_, end - first);
    }

private:
    std::int64_t held() const { return std::ssize(rows_.front()); }

    void discard_before(std::int64_t first) {
        const std::int64_t stale = std::clamp<std::int64_t>(first - first_, 0, held());
        for (auto& row : rows_) row.erase(row.begin(), row.begin() + stale);
        first_ += stale;
    }

    void extend() {
        const std::size_t channels = rows_.size();
        const std::int64_t old = held();
        const std::int64_t lead_in = -(first_ + old);
        interleaved_.resize(block_frames * channels);
        const std::size_t frames = lead_in > 0 || ended_ ? 0 : source_(interleaved_);
        ended_ = lead_in <= 0 && frames == 0;
        for (std::size_t channel = 0; channel < channels; ++channel) {
            auto& row = rows_[channel];
            if (frames == 0) {
                row.resize(old + (ended_ ? block_frames : lead_in));
            } else if (channels == 1) {
                row.insert(row.end(), interleaved_.data(), interleaved_.data() + frames);
            } else {
                row.resize(old + frames);
                for (std::size_t i = 0; i < frames; ++i) row[old + i] = interleaved_[i * channels + channel];
            }
        }
    }

    std::vector<std::vector<float>> rows_;
    std::vector<float> interleaved_;
    SampleSource source_;
    std::int64_t first_ = 0;
    bool ended_ = false;
};

/// Stem frames over which the map is one straight line.
struct Run {
    std::int64_t first = 0;
    std::int64_t end = 0;
    double position = 0;  ///< The source frame at `first`.
    double step = 1;
};

std::vector<Run> straight_runs(const AlignerSetup& setup) {
    const auto frame_at = [&](double reference_s) { return (reference_s - setup.stem_start_s) * setup.stem_rate; };
    const auto whole_frame_from = [](double frame) { return static_cast<std::int64_t>(std::ceil(frame - 1e-4)); };
    std::vector<Run> runs;
    for (const Segment& segment : setup.map.segments) {
        const std::int64_t start = whole_frame_from(frame_at(segment.anchors.front().reference_s));
        while (!runs.empty() && runs.back().first >= start) runs.pop_back();
        if (!runs.empty()) runs.back().end = std::min(runs.back().end, start);
        for (std::size_t i = 1; i < segment.anchors.size(); ++i) {
            const Anchor& left = segment.anchors[i - 1];
            const Anchor& right = segment.anchors[i];
            const double from = frame_at(left.reference_s);
            const double to = frame_at(right.reference_s);
            Run run{whole_frame_from(from), whole_frame_from(to)};
            run.step = (right.source_s - left.source_s) * setup.source_rate / (to - from);
            run.position = left.source_s * setup.source_rate + (static_cast<double>(run.first) - from) * run.step;
            if (run.end > run.first) runs.push_back(run);
        }
    }
    return runs;
}

}  // namespace

struct Aligner::State {
    std::size_t channels;
    std::vector<Run> runs;
    SourceWindow window;
    Resampler resampler;
    std::size_t next_run = 0;
    std::vector<float> resampled = std::vector<float>(block_frames);

    std::span<const float> read(std::size_t channel, double position, double step, std::int64_t frames) {
        const double last = position + step * static_cast<double>(frames - 1);
        const std::int64_t nearest = std::llround(position);
        const std::int64_t first = nearest - resampler.reach() - 1;
        const auto in = window.view(channel, first, std::llround(last) + resampler.reach() + 2);
        const bool on_whole_samples = std::abs(position - static_cast<double>(nearest)) < 1e-5 &&
                                      std::abs(last - static_cast<double>(nearest + frames - 1)) < 1e-5;
        if (on_whole_samples) return in.subspan(nearest - first, frames);
        const auto out = std::span(resampled).first(frames);
        resampler.read(in, position - static_cast<double>(first), step, out);
        return out;
    }
};

Aligner::Aligner(const AlignerSetup& setup, SampleSource source)
    : state_(new State{static_cast<std::size_t>(setup.channels), straight_runs(setup),
                       SourceWindow(setup.channels, std::move(source)),
                       Resampler(zero_crossings, static_cast<double>(setup.source_rate) / setup.stem_rate)}) {}

Aligner::~Aligner() = default;

void Aligner::add_to(std::int64_t first_frame, std::span<float> interleaved) {
    State& state = *state_;
    const std::size_t channels = state.channels;
    const std::int64_t end_frame = first_frame + static_cast<std::int64_t>(interleaved.size() / channels);
    for (; state.next_run < state.runs.size(); ++state.next_run) {
        const Run& run = state.runs[state.next_run];
        const std::int64_t end = std::min(run.end, end_frame);
        for (std::int64_t at = std::max(run.first, first_frame); at < end; at += block_frames) {
            const double position = run.position + static_cast<double>(at - run.first) * run.step;
            for (std::size_t channel = 0; channel < channels; ++channel) {
                const auto samples = state.read(channel, position, run.step, std::min(block_frames, end - at));
                float* out = &interleaved[(at - first_frame) * channels + channel];
                for (std::size_t i = 0; i < samples.size(); ++i) out[i * channels] += samples[i];
            }
        }
        if (run.end > end_frame) break;
    }
}

}  // namespace fieldloom::audio
