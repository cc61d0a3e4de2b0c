#include "fieldloom/clients/rig/live/film.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/media/video_fitter.hpp"
#include "fieldloom/room/live/recorder.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::Track;
using room::TrackKind;

constexpr int channels = 2;
constexpr double sound_lead_s = 0.07;   // The encoder reads sound this far past a picture's end.
constexpr double longest_wait_s = 0.3;  // For a picture.
constexpr double longest_lag_s = 0.45;  // Past that the encoder is too slow, and leaves frames out.
constexpr double rounding_s = 1e-6;

}  // namespace

Film::Film(std::string file_name, const FilmFormat& format)
    : file_name_(std::move(file_name)),
      format_(format),
      tap_([](const Track& track) { return track.kind == TrackKind::mix; },
           std::llround(room::longest_disk_stall_s * format.sample_rate)) {
    auto black = std::make_shared<std::vector<std::uint8_t>>(std::size_t{3} * format.width * format.height / 2);
    media::fill_with_black(*black);
    black_ = std::move(black);
}

void Film::begin(const std::filesystem::path& folder) {
    encoder_ = codecs_.open_encoder(
        {.output = folder / file_name_,
         .width = format_.width,
         .height = format_.height,
         .rate_numerator = format_.rate.numerator,
         .rate_denominator = format_.rate.denominator,
         .layout = media::PictureLayout::nv12,
         .sound_rate = format_.sample_rate,
         .sound_channels = channels,
         .read_sound = [this](std::int64_t first_frame, std::span<float> samples) { read_sound(first_frame, samples); },
         .live = true});
}

void Film::add(std::uint64_t number, Pixels pixels) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace_back(number, std::move(pixels));
    while (time_of(number - waiting_.front().first) > 2 * longest_lag_s) waiting_.pop_front();
}

double Film::heard_s() const {
    const std::int64_t frames = sound_first_ + std::ssize(sound_) / channels;
    return static_cast<double>(frames) / format_.sample_rate;
}

void Film::listen() {
    while (const room::FinishedBlock* block = tap_.next()) {
        sound_.resize((block->first_frame - sound_first_) * channels);
        for (const auto& track : block->tracks)
            sound_.insert(sound_.end(), track.interleaved.begin(), track.interleaved.end());
    }
}

void Film::read_sound(std::int64_t first_frame, std::span<float> interleaved) {
    const auto held = static_cast<std::ptrdiff_t>(std::min(interleaved.size(), sound_.size()));
    std::fill(std::copy_n(sound_.begin(), held, interleaved.begin()), interleaved.end(), 0.0F);
    sound_.erase(sound_.begin(), sound_.begin() + held);
    sound_first_ = first_frame + held / channels;
}

/// Moves on to the newest picture that is due. False if a better one may still come.
bool Film::take_picture() {
    const std::scoped_lock lock(mutex_);
    bool is_exact = false;
    for (; !waiting_.empty() && waiting_.front().first <= frames_; waiting_.pop_front()) {
        is_exact = waiting_.front().first == frames_;
        shown_ = std::move(waiting_.front().second);
    }
    const bool is_settled = is_exact || !waiting_.empty() || heard_s() - time_of(frames_) > longest_wait_s;
    if (is_settled && !is_exact) ++held_frames_;
    return is_settled;
}

void Film::encode() {
    const std::uint8_t* luma = (shown_ ? shown_ : black_)->data();
    encoder_->add_picture({{luma, luma + format_.width * format_.height}, {format_.width, format_.width}});
    ++frames_;
}

void Film::write(double end_s) {
    for (listen(); time_of(frames_) < end_s - rounding_s && time_of(frames_ + 1) + sound_lead_s <= heard_s();
         listen()) {
        const std::uint64_t held = held_frames_;
        if (!take_picture()) return;
        if (frames_ == 0 || heard_s() - time_of(frames_ + 1) < longest_lag_s) {
            encode();
        } else {
            encoder_->hold_picture();
            held_frames_ = held + 1;
            ++frames_;
        }
    }
}

void Film::finish(double end_s) {
    write(end_s);
    while (frames_ == 0 || time_of(frames_) < end_s - rounding_s) {
        take_picture();
        encode();
    }
    encoder_->finish();
}

}  // namespace fieldloom::clients::rig
