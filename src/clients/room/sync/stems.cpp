#include "fieldloom/clients/room/sync/stems.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <list>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/audio/aligner.hpp"
#include "fieldloom/clients/room/sync/sources/lane_reader.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr std::int64_t block_samples = 1 << 16;  // Stays in the cache from the resampler to the kernel.
constexpr double ringing_s = 0.05;               // Longer than any resampling filter.

/// One lane of a take, on its way into a stem.
struct Feed {
    const audio::TimeMap* map;
    std::vector<std::size_t> clips;
    /// AAC replaces noise with noise of its own, apart for each channel, so a mono source comes back with faint
    /// differences that nothing recorded. Its stem is true mono again: the first channel twice.
    bool doubled = false;
};

class OpenFeed {
public:
    OpenFeed(const Shoot& shoot, const Feed& feed)
        : end_s_(feed.map->end_s()),
          reader_(shoot.clips, feed.clips),
          aligner_({.map = *feed.map,
                    .channels = sound_of(shoot.clips[feed.clips.front()]).channels,
                    .source_rate = sound_of(shoot.clips[feed.clips.front()]).sample_rate,
                    .stem_rate = shoot.timeline.sample_rate,
                    .stem_start_s = shoot.timeline.start_s},
                   [this, doubled = feed.doubled](std::span<float> interleaved) {
                       const std::size_t frames = reader_.read(interleaved);
                       for (std::size_t i = 0; doubled && i < frames; ++i) interleaved[2 * i + 1] = interleaved[2 * i];
                       return frames;
                   }) {}

    double end_s() const { return end_s_; }
    void add_to(std::int64_t first_frame, std::span<float> interleaved) { aligner_.add_to(first_frame, interleaved); }

private:
    double end_s_;
    LaneReader reader_;
    audio::Aligner aligner_;
};

struct StemJob {
    const Stem* stem;
    std::vector<Feed> feeds;  ///< In order of time.
    std::unique_ptr<assets::WavWriter> writer;
};

void write_stem(const Shoot& shoot, StemJob& job, core::Progress& progress) {
    const Timeline& timeline = shoot.timeline;
    const int channels = job.stem->channels;
    job.writer = std::make_unique<assets::WavWriter>(
        job.stem->path,
        assets::WavFormat{timeline.sample_rate, channels, assets::WavEncoding::float32, timeline.time_reference});
    const auto time_s = [&](std::int64_t frame) {
        return timeline.start_s + static_cast<double>(frame) / timeline.sample_rate;
    };
    const std::int64_t block_frames = block_samples / channels;
    std::vector<float> block;
    std::list<OpenFeed> open;
    auto waiting = job.feeds.begin();
    for (std::int64_t first = 0; first < timeline.frames; first += block_frames) {
        const std::int64_t end = std::min(first + block_frames, timeline.frames);
        for (; waiting != job.feeds.end() && waiting->map->start_s() - ringing_s < time_s(end); ++waiting) {
            open.emplace_back(shoot, *waiting);
        }
        block.clear();
        block.resize((end - first) * channels);
        for (OpenFeed& feed : open) feed.add_to(first, block);
        open.remove_if([&](const OpenFeed& feed) { return feed.end_s() + ringing_s < time_s(end); });
        job.writer->write(block);
        progress.advance(static_cast<double>(block.size() * sizeof(float)));
    }
}

}  // namespace

double stem_bytes(const Shoot& shoot) {
    double channels = 0;
    for (const Stem& stem : shoot.stems) channels += stem.channels;
    return channels * static_cast<double>(shoot.timeline.frames) * sizeof(float);
}

void write_stems(const Shoot& shoot, const PlacedTakes& placed) {
    std::vector<StemJob> jobs;
    jobs.reserve(shoot.stems.size());
    for (const Stem& stem : shoot.stems) jobs.push_back({&stem});
    for (std::size_t i = 0; i < placed.takes.size(); ++i) {
        for (std::size_t lane = 0; lane < placed.takes[i].lanes(); ++lane) {
            const std::vector<std::size_t> clips = placed.takes[i].lane(lane);
            const Clip& first = shoot.clips[clips.front()];
            if (!first.stem) continue;
            const bool doubled = sound_of(first).codec == "aac" && placed.surveys[i].is_mono_in_stereo();
            jobs[*first.stem].feeds.push_back({&placed.maps[i], clips, doubled});
        }
    }
    core::Progress progress("Writing stems", stem_bytes(shoot));
    tbb::parallel_for_each(jobs, [&](StemJob& job) {
        std::ranges::sort(job.feeds, {}, [](const Feed& feed) { return feed.map->start_s(); });
        write_stem(shoot, job, progress);
    });
    for (StemJob& job : jobs) job.writer->commit();
}

}  // namespace fieldloom::clients::room
