#include "fieldloom/room/live/timing.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/acoustics.hpp"

namespace fieldloom::room {
namespace {

constexpr double longest_wait_s = 0.1;  // For a block that others have overtaken.
constexpr double loudspeaker_patience_s = 0.1;

}  // namespace

Timing::Timing(const Rig& rig, std::uint32_t call_key)
    : rig_(rig),
      keeper_({rig.timing.mode, call_key, rig.timing.call_level_db}),
      usual_resampler_(&resamplers_.try_emplace(1, 1).first->second) {
    if (rig.reference) reference_ = keeper_.add_source(describe(rig.sources[*rig.reference]));
    if (rig.timing.mode != TimingMode::passive) loudspeaker_ = keeper_.add_source({.loudspeaker = true});
}

audio::TimedSource Timing::describe(const RigSource& source) const {
    audio::TimedSource timed{.reference = rig_.reference && &source == &rig_.sources[*rig_.reference]};
    if (!source.is_local()) timed.stamps = audio::Stamps::network;
    if (source.kind == SourceKind::file) timed.stamps = audio::Stamps::paced;
    if (rig_.timing.mode != TimingMode::passive && source.channels.size() > 1)
        timed.microphones = source.channels.size();

    if (rig_.knows_call_flights() && !source.positions.empty()) {
        const Position& from = *rig_.loudspeakers.front().position;
        const Position& to = source.positions.front();
        timed.call_flight_s = std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]) / audio::speed_of_sound_m_s;
    }
    return timed;
}

void Timing::add_lane(std::size_t source, const RigSource& description, Lane& lane) {
    const std::size_t timed =
        reference_ && source == rig_.reference ? *reference_ : keeper_.add_source(describe(description));
    lanes_.try_emplace(source, TimedLane{&lane, timed});
    if (rig_.timing.mode != TimingMode::passive) lane.link().cancellers = keeper_.cancellers(timed).data();
}

void Timing::add_report(std::size_t source, const audio::HeardCall& call) {
    if (has_lane(source)) keeper_.add_report(lanes_.at(source).timed, call);
}

std::optional<std::size_t> Timing::partner_of(std::size_t source) const {
    for (const auto& [other, timed] : lanes_) {
        if (timed.timed == timing(source).partner) return other;
    }
    return std::nullopt;
}

void Timing::release(std::size_t source, TimedLane& timed, bool all, std::vector<HeardBlock>& heard) {
    while (!timed.waiting.empty()) {
        const auto oldest = timed.waiting.begin();
        const auto overtaken_by = static_cast<double>(timed.waiting.rbegin()->first - oldest->first);
        const int rate = oldest->second.placed.block.sample_rate;
        if (!all && oldest->first > timed.next_frame && overtaken_by < longest_wait_s * rate) return;
        auto [placed, samples] = std::move(timed.waiting.extract(oldest).mapped());
        SoundBlock& block = placed.block;
        const auto known =
            static_cast<int>(std::clamp<std::int64_t>(timed.next_frame - block.device_frame, 0, block.frames));
        if (known == block.frames) continue;
        samples.erase(samples.begin(), samples.begin() + known * block.channels);
        block.device_frame += known;
        block.frames -= known;
        timed.next_frame = block.device_frame + block.frames;

        mono_.assign(block.status == InputStatus::muted ? 0 : block.frames, 0);
        const float share = 1 / static_cast<float>(block.channels);
        for (int channel = 0; channel < block.channels; ++channel) {
            for (std::size_t frame = 0; frame < mono_.size(); ++frame)
                mono_[frame] += share * samples[frame * block.channels + channel];
        }
        keeper_.add(timed.timed, {block.epoch, rate, block.device_frame, block.frames, mono_, placed.prior,
                                  std::span(samples).first(mono_.size() * block.channels)});
        heard.push_back({source, block, placed.prior.room_time_s(static_cast<double>(block.device_frame) / rate),
                         std::move(samples)});
    }
}

void Timing::hear_loudspeaker(const RoomClock& clock) {
    for (Played played; played_.pop(played);) {
        if (played_epoch_ == 0 || played.device_frame < played_end_) {
            ++played_epoch_;
            played_stamps_ = audio::TimestampFit(loudspeaker_patience_s);
        }
        played_end_ = played.device_frame + played.frames;
        played_stamps_.add(static_cast<double>(played.device_frame) / rig_.sample_rate, played.host_s);
        keeper_.add(loudspeaker_, {played_epoch_,
                                   rig_.sample_rate,
                                   played.device_frame,
                                   played.frames,
                                   {},
                                   clock.place(played_stamps_.fit())});
    }
}

void Timing::advance(const RoomClock& clock, std::vector<HeardBlock>& heard) {
    const std::size_t old = heard.size();
    for (auto& [source, timed] : lanes_) {
        LaneLink& link = timed.lane->link();
        for (PlacedBlock placed; link.blocks.pop(placed);) {
            const SoundBlock& block = placed.block;
            std::vector<float> samples(static_cast<std::size_t>(block.frames) * block.channels);
            link.samples.pop_all(samples);
            if (block.epoch != timed.epoch) {
                release(source, timed, true, heard);
                timed.epoch = block.epoch;
                timed.next_frame = block.device_frame;
                const double step = resampler_step(block.sample_rate, rig_.sample_rate);
                link.resampler = &resamplers_.try_emplace(step, step).first->second;
            }
            timed.waiting.insert_or_assign(block.device_frame, Waiting{placed, std::move(samples)});
        }
        release(source, timed, false, heard);
    }
    hear_loudspeaker(clock);
    keeper_.advance();

    for (auto& [source, timed] : lanes_) timed.lane->link().verdict.publish({timed.epoch, keeper_.timing(timed.timed)});
    for (HeardBlock& block : std::span(heard).subspan(old)) {
        const audio::SourceTiming& found = timing(block.source);
        if (found.hold == Hold::waiting || block.block.epoch != lanes_.at(block.source).epoch) continue;
        block.room_time_s =
            found.fit.room_time_s(static_cast<double>(block.block.device_frame) / block.block.sample_rate);
    }
}

LoudspeakerFeed Timing::loudspeaker_feed() {
    if (rig_.timing.mode == TimingMode::passive) return {};
    return [this, player = keeper_.call_player(rig_.sample_rate)](std::size_t index, std::int64_t device_frame,
                                                                  double played_s, std::span<float> samples) {
        std::ranges::fill(samples, 0.0F);
        if (index != 0) return;
        player.render(device_frame, samples);
        played_.push({device_frame, std::ssize(samples), played_s});
    };
}

}  // namespace fieldloom::room
