#include "fieldloom/clients/room/timelines/sequence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

/// Editors count in whole rates and their NTSC neighbours only.
media::FrameRate editable(media::FrameRate rate) {
    return rate.denominator == 1001 ? rate : media::FrameRate{rate.timebase(), 1};
}

fs::path full_path(const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path));
}

media::Timecode start_timecode(const Shoot& shoot, media::FrameRate rate) {
    const double start_s = static_cast<double>(shoot.timeline.time_reference) / shoot.timeline.sample_rate;
    const auto drops_frames = [&](const Clip& clip) {
        const auto& video = clip.media.video;
        return clip.placed() && video && video->rate == rate && video->timecode && video->timecode->drop_frame;
    };
    return {static_cast<std::int64_t>(start_s * rate.hz() + 1e-3), rate,
            std::ranges::any_of(shoot.clips, drops_frames)};
}

class Builder {
public:
    Builder(const Shoot& shoot, const Edit& edit) : shoot_(shoot), edit_(edit) {
        const Timeline& timeline = shoot.timeline;
        sequence_.width = edit.format.width;
        sequence_.height = edit.format.height;
        sequence_.start = start_timecode(shoot, editable(edit.format.rate));
        sequence_.sample_rate = timeline.sample_rate;
        hz_ = sequence_.start.rate.hz();
        duration_s_ = static_cast<double>(timeline.frames) / timeline.sample_rate;
        sequence_.frames = std::max<std::int64_t>(1, static_cast<std::int64_t>(duration_s_ * hz_ + 1e-6));
    }

    Sequence build(const fs::path& mix) {
        sequence_.name = full_path(mix).parent_path().filename().string();
        for (std::size_t camera = 0; camera < shoot_.cameras.size(); ++camera) add_camera(camera);
        sequence_.audio.push_back({"mix", {{.file = add_sound_file(mix, 2), .frames = sequence_.frames}}});
        for (std::size_t stem = 0; stem < shoot_.stems.size(); ++stem) add_stem(stem);
        return std::move(sequence_);
    }

private:
    /// A frame is judged at its middle, so that rounding down picks the nearest source frame.
    double middle_s(std::int64_t frame) const {
        return shoot_.timeline.start_s + (static_cast<double>(frame) + 0.5) / hz_;
    }

    bool is_on_air(std::size_t camera, std::int64_t frame) const {
        const auto cut =
            std::ranges::upper_bound(edit_.cuts, middle_s(frame), {}, [](const Cut& c) { return c.span.end_s; });
        return cut != edit_.cuts.end() && cut->camera == camera;
    }

    void add_camera(std::size_t camera) {
        Sequence::Track track{shoot_.cameras[camera].name};
        for (const std::size_t index : shoot_.cameras[camera].clips) {
            const Clip& clip = shoot_.clips[index];
            if (clip.media.video) add_clip(track, camera, clip, *clip.media.video);
        }
        sequence_.video.push_back(std::move(track));
    }

    void add_clip(Sequence::Track& track, std::size_t camera, const Clip& clip, const media::VideoInfo& video) {
        const std::size_t file = sequence_.files.size();
        media::Timecode start = video.timecode.value_or(media::Timecode{});
        start.rate = editable(video.rate);
        sequence_.files.push_back(
            {full_path(clip.input), start, video.duration_s, video.display_width(), video.display_height()});

        const auto source_frames = static_cast<std::int64_t>(video.duration_s * hz_ + 0.01);
        const auto first = static_cast<std::int64_t>((clip.picture_map.start_s() - shoot_.timeline.start_s) * hz_);
        const std::int64_t free = track.items.empty() ? 0 : track.items.back().start + track.items.back().frames;
        double first_exact_in = 0;
        for (std::int64_t frame = std::max(first, free); frame < sequence_.frames; ++frame) {
            if (middle_s(frame) > clip.picture_map.end_s()) break;
            const auto container_s = clip.picture_map.source_s(middle_s(frame));
            if (!container_s) continue;
            const double position = (*container_s - video.start_s) * hz_;
            const auto in = static_cast<std::int64_t>(position);
            if (in >= source_frames) break;
            const bool enabled = is_on_air(camera, frame);
            const auto carries_on = [&](const Sequence::Item& last) {
                return last.file == file && last.enabled == enabled && last.start + last.frames == frame &&
                       last.in + last.frames == in;
            };
            if (track.items.empty() || !carries_on(track.items.back())) {
                track.items.push_back({.file = file, .start = frame, .in = in, .enabled = enabled});
            }
            // Where seconds are allowed, the item's error is shared between its two ends.
            Sequence::Item& item = track.items.back();
            const double exact_in = position - 0.5 - static_cast<double>(item.frames);
            if (item.frames++ == 0) first_exact_in = exact_in;
            item.exact_in_s = std::max(0.0, (first_exact_in + exact_in) / 2 / hz_);
        }
    }

    std::size_t add_sound_file(const fs::path& path, int channels) {
        sequence_.files.push_back(
            {.path = full_path(path), .start = sequence_.start, .duration_s = duration_s_, .channels = channels});
        return sequence_.files.size() - 1;
    }

    void add_stem(std::size_t index) {
        const Stem& stem = shoot_.stems[index];
        const std::size_t file = add_sound_file(stem.path, stem.channels);
        Sequence::Track track{.name = stem.name, .muted = true};
        for (const Microphone& microphone : shoot_.microphones) {
            if (microphone.stem == index) track.microphones.push_back({microphone.channel, microphone.name});
        }
        const auto add_item = [&](std::int64_t start, std::int64_t frames, std::optional<std::size_t> link) {
            if (frames > 0)
                track.items.push_back({file, start, frames, start, static_cast<double>(start) / hz_, true, link});
        };
        std::int64_t covered = 0;
        const auto camera = std::ranges::find(shoot_.cameras, index, &Camera::stem);
        if (camera != shoot_.cameras.end()) {
            for (Sequence::Item& picture : sequence_.video[camera - shoot_.cameras.begin()].items) {
                add_item(covered, picture.start - covered, std::nullopt);
                picture.link = ++links_;
                add_item(picture.start, picture.frames, picture.link);
                covered = picture.start + picture.frames;
            }
        }
        add_item(covered, sequence_.frames - covered, std::nullopt);
        sequence_.audio.push_back(std::move(track));
    }

    const Shoot& shoot_;
    const Edit& edit_;
    Sequence sequence_;
    double hz_ = 0;
    double duration_s_ = 0;
    std::size_t links_ = 0;
};

}  // namespace

Sequence make_sequence(const Shoot& shoot, const Edit& edit, const fs::path& mix) {
    return Builder(shoot, edit).build(mix);
}

std::string file_url(const fs::path& absolute) {
    constexpr std::string_view unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    std::string url = "file://";
    for (const char byte : absolute.native()) {
        if (unreserved.find(byte) != std::string_view::npos) {
            url += byte;
        } else {
            url += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
        }
    }
    return url;
}

}  // namespace fieldloom::clients::room
