#include "fieldloom/room/live/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "fieldloom/core/error.hpp"

namespace fieldloom::room {

std::optional<std::string> file_name_of(const Track& track) {
    if (track.kind != TrackKind::stem) return track.name + ".wav";
    return track.processed ? std::optional(track.name + "-processed.wav") : std::nullopt;
}

Recorder::Recorder(int sample_rate)
    : sample_rate_(sample_rate),
      tap_([](const Track& track) { return file_name_of(track).has_value(); },
           std::llround(longest_disk_stall_s * sample_rate)) {}

void Recorder::begin(std::filesystem::path folder, std::uint64_t time_reference) {
    folder_ = std::move(folder);
    time_reference_ = time_reference;
}

void Recorder::flush() {
    std::exception_ptr failure;
    for (auto& [index, file] : files_) {
        try {
            if (!file.samples.empty()) file.wav.write(file.first_frame, file.samples);
        } catch (const core::Failure&) {
            failure = std::current_exception();
        }
        file.samples.clear();
    }
    if (failure) std::rethrow_exception(failure);
    frames_ = next_frame_;
}

void Recorder::write(double end_s) {
    while (const FinishedBlock* block = tap_.next()) {
        if (block->first_frame != next_frame_) {
            flush();
            lost_frames_ += block->first_frame - next_frame_;
        }
        const double left = std::round(end_s * sample_rate_) - static_cast<double>(block->first_frame);
        const auto frames = static_cast<std::int64_t>(std::clamp<double>(left, 0, block->frames));
        for (std::size_t index = 0; index < block->tracks.size(); ++index) {
            const std::span<const float> samples = block->tracks[index].interleaved;
            if (samples.empty()) continue;
            const Track& track = tap_.track(index);
            if (!files_.contains(index)) {
                const auto encoding =
                    track.kind == TrackKind::mix ? assets::WavEncoding::pcm24 : assets::WavEncoding::float32;
                const assets::WavFormat format{sample_rate_, track.channels, encoding, time_reference_};
                files_.emplace(index, File{{folder_ / file_name_of(track).value(), format}});
            }
            File& file = files_.at(index);
            if (file.samples.empty()) file.first_frame = block->first_frame;
            file.samples.insert(file.samples.end(), samples.begin(), samples.begin() + frames * track.channels);
        }
        next_frame_ = block->first_frame + frames;
    }
    flush();
}

}  // namespace fieldloom::room
