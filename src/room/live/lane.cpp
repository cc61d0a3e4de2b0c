#include "fieldloom/room/live/lane.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fieldloom/room/live/output.hpp"

namespace fieldloom::room {
namespace {

constexpr double usual_rate = 48000;
constexpr double inlet_s = 6;  // A phone resends seconds of sound at once.
constexpr double driver_patience_s = 0.1;
constexpr double network_patience_s = 2;
constexpr double least_leap_s = 0.25;
constexpr double most_early_s = 1;
constexpr int most_blocks_behind = 8;
constexpr double longest_behind_s = 1;
constexpr double longest_digital_silence_s = 0.25;
constexpr float loudest_sample = 1e4F;
constexpr double milestone_interval_s = 0.1;
constexpr float peak_fall = 0.95F;  // In a block: 10 dB in a tenth of a second.

std::vector<int> kept_channels(const RigSource& source, int channels) {
    if (!source.channels.empty()) return source.channels;
    std::vector<int> all(channels);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

/// A microphone always has some noise, so exact zeros mean that something has muted it.
bool is_microphone(SourceKind kind) {
    return kind != SourceKind::loopback && kind != SourceKind::file && kind != SourceKind::stream;
}

}  // namespace

LaneLink::LaneLink(int channels)
    : blocks(4096), samples(static_cast<std::size_t>(inlet_s * usual_rate) * channels), milestones(1024) {}

Lane::Lane(const Rig& rig, const RigSource& source, bool is_reference, int channels)
    : source_(source),
      is_reference_(is_reference),
      room_rate_(rig.sample_rate),
      kept_(kept_channels(source, channels)),
      inlet_(channels, source.is_local() ? 2 : inlet_s),
      link_(this->channels()),
      ring_(this->channels(),
            std::llround(std::max((rig.delay_s + 0.5) * highest_sample_rate, rig.window_s * usual_rate))),
      follower_(this->channels(), rig.sample_rate),
      kept_samples_(SoundInlet::longest_block * kept_.size()) {}

/// Inputs say when a counter starts anew, but a counter that makes no sense against the clock must not silence the
/// source for good.
bool Lane::starts_anew(const SoundBlock& block, double stamp_s) {
    if (epoch_ == 0 || block.epoch != report_.input_epoch || block.sample_rate != current_.sample_rate) return true;
    const std::int64_t leap = block.device_frame + current_.shift - ring_.end();
    if (leap + block.frames > 0) {
        blocks_behind_ = 0;
        const double device_s = static_cast<double>(block.device_frame) / block.sample_rate;
        return static_cast<double>(leap) > least_leap_s * block.sample_rate &&
               stamp_s < stamps_.fit().room_time_s(device_s) - most_early_s;
    }
    if (blocks_behind_++ == 0) behind_since_s_ = block.arrival_s;
    return blocks_behind_ > most_blocks_behind && block.arrival_s - behind_since_s_ > longest_behind_s;
}

void Lane::restart(const SoundBlock& block) {
    const double source_s =
        epoch_ == 0 ? 0 : current_.origin_s + current_.device_time_s(static_cast<double>(ring_.end()));
    if (epoch_ > 0) {
        current_.end = ring_.end();
        earlier_ = current_;
        if (block.epoch != report_.input_epoch) retired_input_epoch_ = report_.input_epoch;
    }
    ++epoch_;
    epoch_first_ = ring_.end();
    current_ = {.first = ring_.end(),
                .shift = ring_.end() - block.device_frame,
                .sample_rate = block.sample_rate,
                .origin_s = source_s - static_cast<double>(block.device_frame) / block.sample_rate};
    stamps_ = audio::TimestampFit(source_.is_local() ? driver_patience_s : network_patience_s);
    clock_shift_s_.reset();
    segment_.reset();
    blocks_behind_ = 0;
    report_.input_epoch = block.epoch;
    report_.sample_rate = block.sample_rate;
}

void Lane::stamp(const SoundBlock& block, double device_s, double host_s, RoomClock& clock) {
    const int steps = stamps_.steps();
    stamps_.add(device_s, host_s);
    const audio::ClockFit to_host = stamps_.fit();
    prior_ = clock.place(to_host);
    if (is_reference_) {
        // When the reference loses time the room's clock runs on, and so every other stem stays where it is.
        if (!clock_shift_s_ || stamps_.steps() != steps) {
            clock_shift_s_ = std::round((prior_.room_s - prior_.device_s) * room_rate_) / room_rate_;
        }
        clock.follow(to_host, *clock_shift_s_);
        prior_ = {to_host.device_s, to_host.device_s + *clock_shift_s_};
    }
    if (!segment_) current_.fit = prior_;
    const double taken_s = current_.fit.room_time_s(static_cast<double>(block.device_frame) / block.sample_rate);
    report_.latency_s = std::max(clock.room_time_s(block.arrival_s) - taken_s, 0.995 * report_.latency_s);
}

std::span<const float> Lane::keep_channels(SoundBlock& block, std::span<const float> interleaved) {
    const std::size_t width = kept_.size();
    const auto samples = std::span(kept_samples_).first(block.frames * width);
    float peak = 0;
    for (std::size_t channel = 0; channel < width; ++channel) {
        // A device that returns with fewer channels fills them all, unless the rig named the ones it wants.
        const int from = source_.channels.empty() ? kept_[channel] % block.channels : kept_[channel];
        const bool is_heard = from < block.channels && block.status == InputStatus::present;
        for (int frame = 0; frame < block.frames; ++frame) {
            const float given = is_heard ? interleaved[frame * block.channels + from] : 0;
            const float sample = std::abs(given) < loudest_sample ? given : 0;
            samples[frame * width + channel] = sample;
            peak = std::max(peak, std::abs(sample));
        }
    }
    block.channels = channels();
    silent_s_ = peak > 0 ? 0 : silent_s_ + static_cast<double>(block.frames) / block.sample_rate;
    if (silent_s_ > longest_digital_silence_s && is_microphone(source_.kind)) block.status = InputStatus::muted;
    report_.peak = std::max(report_.peak, peak);
    return samples;
}

void Lane::accept(SoundBlock block, std::span<const float> interleaved, RoomClock& clock) {
    ++report_.blocks;
    if (block.epoch == retired_input_epoch_ && sounding_) return void(++report_.late_blocks);
    const double length_s = static_cast<double>(block.frames) / block.sample_rate;
    const double stamp_s = block.captured_s.value_or(block.arrival_s - length_s) - source_.latency_s.value_or(0);
    if (starts_anew(block, stamp_s)) restart(block);

    const std::int64_t first = block.device_frame + current_.shift;
    const std::int64_t end = first + block.frames;
    if (first < std::max(epoch_first_, ring_.first())) return void(++report_.late_blocks);
    if (end > ring_.end()) {
        stamp(block, static_cast<double>(block.device_frame) / block.sample_rate, stamp_s, clock);
    } else if (ring_.count(first, end, FrameState::missing) == 0) {
        return void(++report_.repeated_blocks);
    } else {
        ++report_.reordered_blocks;
    }
    if (first > epoch_first_ &&
        current_.fit.room_time_s(current_.device_time_s(static_cast<double>(first))) < report_.reached.room_s &&
        report_.reached.room_s > length_s) {
        ++report_.late_blocks;
    }

    const std::span<const float> samples = keep_channels(block, interleaved);
    ring_.write(first, samples, block.status == InputStatus::muted ? FrameState::muted : FrameState::present);
    block.epoch = epoch_;
    if (link_.blocks.room() > 0 && link_.samples.push_all(samples)) link_.blocks.push({block, prior_});
}

void Lane::receive(RoomClock& clock) noexcept {
    SoundBlock block;
    for (std::span<const float> samples; !(samples = inlet_.pop(block)).empty();) accept(block, samples, clock);
}

void Lane::heed_verdict() {
    const auto& [epoch, timing] = link_.verdict.read();
    if (epoch != epoch_ || timing.hold == Hold::waiting) return;
    if (segment_ && timing.segment != *segment_) {
        const std::int64_t cut = std::llround(timing.segment_start_s * current_.sample_rate) + current_.shift;
        if (cut > current_.first && !earlier_) earlier_ = current_;
        if (cut > current_.first && earlier_->first >= epoch_first_) {
            current_.first = earlier_->end = cut;
        }
    }
    is_locked_ = timing.hold != Hold::timestamps;
    segment_ = timing.segment;
    current_.fit = timing.fit;
}

void Lane::pass(Milestone::Kind kind, double source_s, double room_s) {
    if (kind != Milestone::Kind::passes) sounding_ = kind == Milestone::Kind::begins;
    link_.milestones.push({kind, source_s, room_s, cause_});
}

/// Silences the frames that have no sample behind them, and reports where such stretches begin and end.
bool Lane::mark_gaps(const Passage& passage, const Reading& reading, double room_s, std::span<float> interleaved) {
    using enum Milestone::Kind;
    const auto source_s = [&](double position) { return passage.origin_s + passage.device_time_s(position); };
    if (reading.faded_from && sounding_) {
        pass(passes, source_s(*reading.faded_from), room_s);
        sounding_ = false;
    }
    const double last = reading.position + block_frames * reading.step;
    const std::int64_t from = std::llround(reading.position);
    const std::int64_t to = std::llround(last) + 1;
    bool is_whole =
        from >= passage.first && to <= passage.end && ring_.count(from, to, FrameState::present) == to - from;
    if (is_whole && !sounding_) pass(begins, source_s(reading.position), room_s);
    if (!is_whole) {
        if (reading.faded_from) sounding_ = report_.reached.kind == passes;
        is_whole = true;
        for (int frame = 0; frame < block_frames; ++frame) {
            const double position = reading.position + frame * reading.step;
            const std::int64_t nearest = std::llround(position);
            const FrameState state =
                nearest >= passage.first && nearest < passage.end ? ring_.state(nearest) : FrameState::missing;
            const bool is_present = state == FrameState::present;
            if (sounding_ && !is_present) cause_ = GapCause::missing;
            if (state == FrameState::muted) cause_ = GapCause::muted;
            if (is_present != sounding_) {
                pass(is_present ? begins : ends, source_s(position), room_s + static_cast<double>(frame) / room_rate_);
            }
            if (is_present) continue;
            std::fill_n(&interleaved[frame * kept_.size()], kept_.size(), 0.0F);
            is_whole = false;
        }
    }
    const double end_s = room_s + static_cast<double>(block_frames) / room_rate_;
    report_.reached = {sounding_ ? passes : ends, source_s(last), end_s, cause_};
    if (sounding_ && std::floor(end_s / milestone_interval_s) > std::floor(room_s / milestone_interval_s)) {
        pass(passes, source_s(last), end_s);
    }
    return is_whole;
}

/// Leaves the earlier passage once it has run out, or the current one is due.
void Lane::move_on(const Passage& earlier, double room_s, double end_s) {
    const bool has_more = earlier.position_at(room_s) < static_cast<double>(earlier.end);
    if (has_more && current_.position_at(end_s) <= static_cast<double>(current_.first)) return;
    if (earlier.first < epoch_first_) {
        if (sounding_) pass(Milestone::Kind::ends, report_.reached.source_s, room_s);
        cause_ = GapCause::restarted;
    } else if (has_more) {
        current_.first = earlier.first;  // No time was lost between them, so there is no gap.
    }
    earlier_.reset();
}

bool Lane::align(std::int64_t first_frame, std::span<float> interleaved) noexcept {
    const double room_s = static_cast<double>(first_frame) / room_rate_;
    const double end_s = static_cast<double>(first_frame + block_frames) / room_rate_;
    heed_verdict();
    if (earlier_) move_on(*earlier_, room_s, end_s);
    const Passage& passage = earlier_ ? *earlier_ : current_;
    const double step = resampler_step(passage.sample_rate, room_rate_);
    if (resampler_ == nullptr || resampler_->step != step) resampler_ = link_.resampler.load(std::memory_order_acquire);

    bool is_whole = false;
    cancelled_.reset();
    if (epoch_ > 0 && resampler_->step == step) {
        if (!sounding_) follower_.let_go();
        const Reading reading = follower_.follow(passage, room_s);
        follower_.read(ring_, passage, resampler_->resampler, reading, interleaved);
        is_whole = mark_gaps(passage, reading, room_s, interleaved);
        if (is_whole && passage.shift == current_.shift) {
            cancelled_ = {passage.device_time_s(reading.position), reading.step / passage.sample_rate};
        }
    } else {
        std::ranges::fill(interleaved, 0.0F);
        report_.reached = {Milestone::Kind::ends, report_.reached.source_s, end_s, cause_};
    }
    report_.fit = current_.fit;
    report_.dropped_blocks = inlet_.dropped_blocks();
    link_.report.publish(report_);
    report_.peak *= peak_fall;
    return is_whole;
}

bool Lane::cancel_calls(std::size_t microphone, std::span<float> mono) const noexcept {
    const audio::CallCanceller* cancellers = link_.cancellers.load(std::memory_order_acquire);
    if (cancellers == nullptr) return true;
    if (cancelled_) cancellers[microphone].subtract(cancelled_->position, cancelled_->step, mono);
    return !cancellers[microphone].is_learning();
}

}  // namespace fieldloom::room
