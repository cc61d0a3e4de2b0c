#include "fieldloom/clients/room/program/camera_feed.hpp"

#include <fmt/core.h>
#include <tbb/concurrent_queue.h>

#include <algorithm>
#include <exception>
#include <set>
#include <thread>

#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::room {
namespace {

/// A shorter stretch with no camera holds its neighbour's frame: a blink of anything else would look like a fault.
constexpr double shortest_spectrum_s = 1;

/// The pictures that wait for the encoder keep it busy while a decoder winds to the next shot.
constexpr std::int64_t waiting_bytes = 64 << 20;

void fill_blinks(std::vector<Cut>& cuts) {
    for (std::size_t index = 0; index < cuts.size() && cuts.size() > 1; ++index) {
        Cut& cut = cuts[index];
        if (!cut.camera && cut.span.duration_s() < shortest_spectrum_s) {
            cut.camera = cuts[index == 0 ? 1 : index - 1].camera;
        }
    }
}

/// The last of the camera's clips to begin among those that cover the time, or else the nearest.
std::size_t clip_at(const Shoot& shoot, const Camera& camera, double time_s) {
    return std::ranges::min(camera.clips, {}, [&](std::size_t clip) {
        const audio::TimeMap& map = shoot.clips[clip].picture_map;
        return std::pair(std::max({0.0, map.start_s() - time_s, time_s - map.end_s()}), -map.start_s());
    });
}

/// Stands still where the map has a gap, and beyond its ends.
double container_s(const audio::TimeMap& map, double time_s) {
    const auto start_s = [](const audio::Segment& segment) { return segment.anchors.front().reference_s; };
    const audio::Segment& segment =
        *(std::ranges::upper_bound(map.segments.begin() + 1, map.segments.end(), time_s, {}, start_s) - 1);
    return std::clamp(segment.source_s(time_s), segment.anchors.front().source_s, segment.anchors.back().source_s);
}

}  // namespace

class CameraFeed::Decoding {
public:
    Decoding(const Shoot& shoot, std::vector<Cut> cuts, const ProgramFormat& format)
        : shoot_(shoot), cuts_(std::move(cuts)), format_{format.width, format.height, format.rate} {
        fill_blinks(cuts_);
    }

    std::optional<OnAir> at(double time_s) {
        // A cut falls on the frame boundary nearest to it.
        const double middle_s = time_s + 0.5 / format_.rate.hz();
        while (cut_ + 1 < cuts_.size() && cuts_[cut_].span.end_s <= middle_s) ++cut_;
        const std::optional<std::size_t> camera = cuts_[cut_].camera;
        if (!camera) return std::nullopt;
        const std::size_t index = clip_at(shoot_, shoot_.cameras[*camera], middle_s);
        const Clip& clip = shoot_.clips[index];
        media::VideoReader& reader = reader_of(index);
        std::optional<media::Picture> picture = reader.at(container_s(clip.picture_map, time_s));
        if (reader.met_damage() && damaged_.insert(index).second) {
            core::log(
                core::Severity::warning,
                fmt::format("{}: its picture is damaged; what decodes is shown, first near {:.1f} s of the timeline",
                            clip.name, time_s - shoot_.timeline.start_s));
        }
        if (!picture) return std::nullopt;
        return OnAir{*camera, index, *std::move(picture)};
    }

private:
    struct OpenClip {
        std::size_t clip = 0;
        std::unique_ptr<media::VideoReader> reader;
    };

    /// A decoder holds many frames, so only those of the last few shots stay open.
    media::VideoReader& reader_of(std::size_t index) {
        constexpr std::size_t most_open = 4;
        auto found = std::ranges::find(open_, index, &OpenClip::clip);
        if (found == open_.end()) {
            if (open_.size() == most_open) open_.pop_back();
            const Clip& clip = shoot_.clips[index];
            found = open_.insert(open_.end(), {index, std::make_unique<media::VideoReader>(
                                                          clip.input, clip.media.video.value(), format_)});
        }
        std::rotate(open_.begin(), found, found + 1);
        return *open_.front().reader;
    }

    const Shoot& shoot_;
    std::vector<Cut> cuts_;
    media::PictureFormat format_;
    std::size_t cut_ = 0;
    std::vector<OpenClip> open_;  ///< The last used first.
    std::set<std::size_t> damaged_;
};

struct CameraFeed::State {
    struct Outcome {
        std::optional<OnAir> frame;
        std::exception_ptr error;
    };

    tbb::concurrent_bounded_queue<Outcome> waiting;
    std::jthread thread;
};

CameraFeed::CameraFeed(const Shoot& shoot, std::vector<Cut> cuts, const ProgramFormat& format, double start_s,
                       std::uint64_t frames)
    : state_(std::make_unique<State>()) {
    auto& waiting = state_->waiting;
    const std::int64_t picture_bytes = std::int64_t{3} * format.width * format.height / 2;
    waiting.set_capacity(std::clamp<std::int64_t>(waiting_bytes / picture_bytes, 4, 32));
    state_->thread = std::jthread([&waiting, decoding = Decoding(shoot, std::move(cuts), format), start_s, frames,
                                   hz = format.rate.hz()](const std::stop_token& stop) mutable {
        try {
            for (std::uint64_t frame = 0; frame < frames && !stop.stop_requested(); ++frame) {
                waiting.push({decoding.at(start_s + static_cast<double>(frame) / hz)});
            }
        } catch (...) {
            waiting.push({.error = std::current_exception()});
        }
    });
}

CameraFeed::~CameraFeed() {
    state_->thread.request_stop();
    for (State::Outcome unused; state_->waiting.try_pop(unused);) continue;  // The thread may be waiting for room.
}

std::optional<OnAir> CameraFeed::next() {
    State::Outcome outcome;
    state_->waiting.pop(outcome);
    if (outcome.error) std::rethrow_exception(outcome.error);
    return std::move(outcome.frame);
}

}  // namespace fieldloom::clients::room
