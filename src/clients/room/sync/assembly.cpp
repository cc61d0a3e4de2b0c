#include "fieldloom/clients/room/sync/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/sources/devices.hpp"
#include "fieldloom/clients/room/sync/sources/lane_reader.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr double day_s = 86'400;

/// The time of day at timeline second 0, by the reference's clock or else the first clip's that has one.
std::optional<double> time_of_day_at_zero_s(const Shoot& shoot) {
    if (const auto own_s = time_of_day_s(shoot.clips[shoot.reference]); own_s.value_or(0) > 0) return own_s;
    for (const Clip& clip : shoot.clips) {
        const double own_s = time_of_day_s(clip).value_or(0);
        if (clip.placed() && own_s > 0) return own_s - span_of(clip).start_s;
    }
    return std::nullopt;
}

Timeline lay_timeline(const Shoot& shoot) {
    Span all = span_of(shoot.clips[shoot.reference]);
    for (const Clip& clip : shoot.clips) {
        if (!clip.placed()) continue;
        all = {std::min(all.start_s, span_of(clip).start_s), std::max(all.end_s, span_of(clip).end_s)};
    }
    constexpr double rounding_frames = 1e-4;
    const int rate = stem_rate(sound_of(shoot.clips[shoot.reference]).sample_rate);
    const double first = std::floor(all.start_s * rate + rounding_frames);
    Timeline timeline{first / rate, std::llround(std::ceil(all.end_s * rate - rounding_frames) - first), rate};
    if (const auto zero_s = time_of_day_at_zero_s(shoot)) {
        // Wrapping to before midnight would put the rest of the show at hour 24, which editors refuse.
        timeline.time_reference = std::llround(std::max(0.0, std::fmod(*zero_s + timeline.start_s, day_s)) * rate);
    }
    return timeline;
}

std::vector<Span> recorded_spans(const Device& device, const PlacedTakes& placed) {
    std::vector<Span> spans;
    for (const std::size_t take : device.takes) {
        for (const audio::Segment& segment : placed.maps[take].segments) {
            const Span span{segment.anchors.front().reference_s, segment.anchors.back().reference_s};
            if (!spans.empty() && span.start_s <= spans.back().end_s) {
                spans.back().end_s = std::max(spans.back().end_s, span.end_s);
            } else {
                spans.push_back(span);
            }
        }
    }
    return spans;
}

const char* why_unused(ChannelRole role) {
    if (role == ChannelRole::dead) return "a dead channel";
    return role == ChannelRole::copy ? "a copy of another channel" : "the recorder's mix of other channels";
}

/// Adds the microphones among the channels of the stems from `first_stem` on, which are one device's.
void add_microphones(Shoot& shoot, std::size_t first_stem, const ChannelSurvey& survey) {
    std::vector<Microphone> channels;
    std::vector<bool> named_mix;
    for (std::size_t index = first_stem; index < shoot.stems.size(); ++index) {
        const Stem& stem = shoot.stems[index];
        const Clip& clip = shoot.clips[stem.clips.front()];
        const bool relayed = std::ranges::any_of(stem.clips, [&](auto i) { return shoot.clips[i].placement.relayed; });
        for (int channel = 0; channel < stem.channels; ++channel) {
            const std::string& given = sound_of(clip).channel_names[channel];
            channels.push_back({printable(given), index, channel, clip.media.video.has_value(), relayed});
            named_mix.push_back(is_mix_name(given) || is_mix_name(clip.input.stem().string()));
        }
    }
    const std::vector<ChannelRole> roles = survey.roles(named_mix);
    std::multiset<std::size_t> stems_used;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        if (roles[i] == ChannelRole::microphone) stems_used.insert(channels[i].stem);
    }
    for (std::size_t i = 0; i < channels.size(); ++i) {
        Microphone& channel = channels[i];
        const Stem& stem = shoot.stems[channel.stem];
        const std::string numbered =
            stem.channels > 1 ? fmt::format("{}:{}", stem.name, channel.channel + 1) : stem.name;
        if (roles[i] != ChannelRole::microphone) {
            // Nearly every camera records its one microphone twice, which is no news.
            const bool is_usual = channel.on_camera && roles[i] == ChannelRole::copy;
            if (!is_usual) shoot.unused_channels.push_back({numbered, why_unused(roles[i])});
            continue;
        }
        const auto is_taken = [&] {
            return std::ranges::count(shoot.microphones, channel.name, &Microphone::name) > 0;
        };
        if (channel.name.empty() || is_taken())
            channel.name = stems_used.count(channel.stem) == 1 ? stem.name : numbered;
        while (is_taken()) channel.name += '\'';
        shoot.microphones.push_back(channel);
    }
}

void add_device(Shoot& shoot, std::size_t number, const Device& device, const PlacedTakes& placed, OutputFolder& out) {
    const std::size_t first_stem = shoot.stems.size();
    for (std::size_t lane = 0; lane < device.lane_names.size(); ++lane) {
        const std::string& name = device.lane_names[lane];
        std::vector<std::size_t> clips;
        for (const std::size_t take : device.takes)
            std::ranges::copy(placed.takes[take].lane(lane), std::back_inserter(clips));
        const Clip& first = shoot.clips[clips.front()];
        if (first.media.sound) {
            for (const std::size_t clip : clips) shoot.clips[clip].stem = shoot.stems.size();
            shoot.stems.push_back(
                {name, out.claim_stem(name), sound_of(first).channels, number, clips, recorded_spans(device, placed)});
        }
        if (first.media.video) shoot.cameras.push_back({name, clips, first.stem});
    }
    if (shoot.stems.size() == first_stem) return;
    ChannelSurvey survey = placed.surveys[device.takes.front()];
    for (const std::size_t take : std::span(device.takes).subspan(1)) survey.merge(placed.surveys[take]);
    add_microphones(shoot, first_stem, survey);
}

}  // namespace

int stem_rate(int reference_rate) {
    return reference_rate >= 44'100 ? reference_rate : 48'000;
}

void assemble(Shoot& shoot, const PlacedTakes& placed, OutputFolder& out) {
    shoot.reference = placed.reference_clip;
    shoot.timeline = lay_timeline(shoot);
    std::size_t number = 0;
    for (const Device& device : group_devices(placed.takes, shoot.clips))
        add_device(shoot, number++, device, placed, out);
}

}  // namespace fieldloom::clients::room
