#include "fieldloom/clients/rig/calibrate/studio.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "fieldloom/audio/live/timestamp_fit.hpp"
#include "fieldloom/clients/rig/codecs.hpp"
#include "fieldloom/clients/rig/inputs/inputs.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/room/live/simulation.hpp"

namespace fieldloom::clients::rig {
namespace {

using namespace fieldloom::room;

constexpr double stride_s = 0.02;
constexpr double driver_patience_s = 0.1;
constexpr double network_patience_s = 2;
/// Devices and their timestamps are unsteady at first.
constexpr double settling_s = 1;

/// One source's sound. It keeps samples only during a take.
struct Listener {
    Listener(int channels, std::vector<int> wanted) : inlet(channels), kept(std::move(wanted)) {}

    void drain(double keep_s) {
        SoundBlock block;
        for (std::span<const float> samples; !(samples = inlet.pop(block)).empty();) {
            if (!stamps || block.epoch != epoch || block.sample_rate != take.sample_rate) {
                stamps.emplace(block.captured_s ? driver_patience_s : network_patience_s);
                epoch = block.epoch;
                take = {block.sample_rate};
                end_frame = block.device_frame;
            }
            if (block.device_frame >= end_frame) {
                end_frame = block.device_frame + block.frames;
                stamps->add(static_cast<double>(block.captured_s ? block.device_frame : end_frame) / block.sample_rate,
                            block.captured_s.value_or(block.arrival_s));
            }
            if (keep_s > 0) keep(block, samples, keep_s);
        }
    }

    void keep(const SoundBlock& block, std::span<const float> samples, double keep_s) {
        if (take.channels.empty()) {
            first_frame = block.device_frame;
            take.channels.assign(kept.empty() ? block.channels : kept.size(),
                                 std::vector<float>(std::lround(keep_s * block.sample_rate)));
        }
        for (std::size_t i = 0; i < take.channels.size() && block.status == InputStatus::present; ++i) {
            const int channel = kept.empty() ? static_cast<int>(i) : kept[i];
            for (int frame = 0; frame < block.frames && channel < block.channels; ++frame) {
                const std::int64_t at = block.device_frame + frame - first_frame;
                const float sample = samples[frame * block.channels + channel];
                if (at >= 0 && at < std::ssize(take.channels[i]) && std::isfinite(sample))
                    take.channels[i][at] = sample;
            }
        }
    }

    SoundTake finish() {
        take.stamps = stamps->fit();
        take.stamps.device_s -= static_cast<double>(first_frame) / take.sample_rate;
        return std::exchange(take, {take.sample_rate});
    }

    SoundInlet inlet;
    std::vector<int> kept;
    std::optional<audio::TimestampFit> stamps;
    std::uint32_t epoch = 0;
    std::int64_t first_frame = 0;
    std::int64_t end_frame = 0;
    SoundTake take;
};

float brightness_of(PictureDecoder& decoder, const PictureDecoder::Picture& picture) {
    constexpr int side = 64;
    std::array<std::uint8_t, side * side * 3 / 2> nv12;
    decoder.fit(side, side, nv12);
    // The picture keeps its shape between black bars, which are left out.
    const double share = 1.0 * std::min(picture.width, picture.height) / std::max(picture.width, picture.height);
    const double mean = std::accumulate(nv12.begin(), nv12.begin() + side * side, 0.0) / (side * side);
    return static_cast<float>((mean - 16) / 219 / share);
}

/// One source's pictures. It decodes them only during a take that watches.
struct Watcher {
    void drain(bool watches) {
        for (VideoPacket packet; inlet.pop(packet);) {
            if (!packet.format || !std::isfinite(packet.device_time_s)) continue;
            if (!stamps || packet.epoch != epoch) stamps.emplace(network_patience_s);
            epoch = packet.epoch;
            stamps->add(packet.device_time_s, packet.captured_s.value_or(packet.arrival_s));
            if (!watches || packet.format != format) decoder.reset();
            format = packet.format;
            if (!watches || (!decoder && !packet.key)) continue;
            if (!decoder) decoder = codecs().open_decoder(*format);
            decoder->send(packet.bytes, std::ssize(sent_s));
            sent_s.push_back(stamps->fit().room_time_s(packet.device_time_s));
            while (const auto picture = decoder->next()) {
                glimpses.push_back({sent_s.at(picture->number), brightness_of(*decoder, *picture)});
            }
        }
    }

    VideoInlet inlet{256};
    std::optional<audio::TimestampFit> stamps;
    std::uint32_t epoch = 0;
    std::shared_ptr<const VideoFormat> format;
    std::unique_ptr<PictureDecoder> decoder;
    std::vector<double> sent_s;  ///< The host time of each packet that the decoder was sent.
    std::vector<audio::Glimpse> glimpses;
};

struct Loudspeaker {
    struct Played {
        std::int64_t device_frame = 0;
        double host_s = 0;
    };

    /// On the device's thread.
    void feed(std::int64_t device_frame, double played_s, std::span<float> samples) {
        played.push({device_frame, played_s});
        std::ranges::fill(samples, 0.0F);
        if (!playing) return;
        if (!started) first_frame = device_frame;
        started = true;
        const std::int64_t at = device_frame - first_frame;
        if (at >= 0 && at < std::ssize(sound))
            std::copy_n(&sound[at], std::min(samples.size(), sound.size() - at), samples.begin());
        if (at >= std::ssize(sound)) playing = false;
    }

    Queue<Played> played{4096};
    std::optional<audio::TimestampFit> stamps;
    std::vector<float> sound;  ///< The device's thread reads it only while `playing`.
    std::atomic<bool> playing = false;
    std::atomic<bool> started = false;
    std::atomic<std::int64_t> first_frame = 0;
};

}  // namespace

struct Studio::State final : Intake {
    explicit State(Rig given) : rig(std::move(given)), loudspeakers(rig.loudspeakers.size()) {}

    SoundInlet* open_sound(std::string_view name, SourceKind /*kind*/, int channels) override {
        const RigSource* source = rig.find(name);
        const std::scoped_lock lock(mutex);
        return source == nullptr ? nullptr
                                 : &listeners.try_emplace(source->name, channels, source->channels).first->second.inlet;
    }

    VideoInlet* open_video(std::string_view name, SourceKind /*kind*/) override {
        const RigSource* source = rig.find(name);
        const std::scoped_lock lock(mutex);
        return source == nullptr ? nullptr : &watchers[source->name].inlet;
    }

    void describe(std::string_view name, bool connected, std::string_view words) override {
        if (!connected) core::log(core::Severity::note, fmt::format("{}: {}", name, words));
    }

    void pass(const Cue* cue) {
        if (core::stop_requested()) throw core::Failure("interrupted; nothing was stored");
        if (devices) std::this_thread::sleep_for(std::chrono::duration<double>(stride_s));
        now_s = devices ? host_time_s() : now_s + stride_s;
        simulation->advance_to(now_s);
        for (Loudspeaker& loudspeaker : loudspeakers) {
            for (Loudspeaker::Played played; loudspeaker.played.pop(played);) {
                if (!loudspeaker.stamps) loudspeaker.stamps.emplace(driver_patience_s);
                loudspeaker.stamps->add(static_cast<double>(played.device_frame) / rig.sample_rate, played.host_s);
            }
        }
        const std::scoped_lock lock(mutex);
        for (auto& [name, listener] : listeners) listener.drain(cue != nullptr ? cue->seconds : 0);
        for (auto& [name, watcher] : watchers) watcher.drain(cue != nullptr && cue->watches);
    }

    bool is_complete() {
        const std::scoped_lock lock(mutex);
        const auto has_come = [&](const RigSource& source) {
            return source.kind == SourceKind::file ||
                   (listeners.contains(source.name) && listeners.at(source.name).stamps) ||
                   (watchers.contains(source.name) && watchers.at(source.name).stamps);
        };
        return std::ranges::all_of(rig.sources, has_come) &&
               std::ranges::all_of(loudspeakers, [](const Loudspeaker& it) { return it.stamps.has_value(); });
    }

    Rig rig;
    std::deque<Loudspeaker> loudspeakers;
    std::mutex mutex;  ///< Guards both maps.
    std::map<std::string, Listener> listeners;
    std::map<std::string, Watcher> watchers;
    double now_s = 0;
    std::optional<SimulatedRig> simulation;
    std::unique_ptr<Input> devices;
};

Studio::Studio(const Rig& rig, double patience_s) : state_(std::make_unique<State>(rig)) {
    State& state = *state_;
    state.rig.simulation.talkers.clear();
    const LoudspeakerFeed feed = [&state](std::size_t index, std::int64_t frame, double played_s,
                                          std::span<float> samples) {
        state.loudspeakers[index].feed(frame, played_s, samples);
    };
    if (!rig.is_self_contained()) {
        state.devices = open_inputs(state.rig, state, {}, feed);
        state.now_s = host_time_s();
    }
    state.simulation.emplace(state.rig, state, has_source(rig, SourceKind::simulated) ? feed : nullptr, state.now_s);
    for (const double end_s = state.now_s + patience_s; state.now_s < end_s && !state.is_complete();)
        state.pass(nullptr);
    for (const double end_s = state.now_s + settling_s; state.now_s < end_s;) state.pass(nullptr);
}

Studio::~Studio() = default;

Take Studio::record(const Cue& cue) {
    State& state = *state_;
    if (cue.watches) codecs();
    state.pass(nullptr);
    Loudspeaker* loudspeaker = cue.loudspeaker ? &state.loudspeakers[*cue.loudspeaker] : nullptr;
    const auto require_playing = [&](bool holds) {
        if (!holds)
            throw core::Failure(
                fmt::format("the loudspeaker \"{}\" does not play; `fieldloom devices` lists what is there",
                            state.rig.loudspeakers[*cue.loudspeaker].name));
    };
    const auto played = [&] {
        audio::ClockFit fit = loudspeaker->stamps->fit();
        fit.device_s -= static_cast<double>(loudspeaker->first_frame) / state.rig.sample_rate;
        return fit;
    };
    core::Progress progress(cue.label, cue.seconds);
    const double end_s = state.now_s + cue.seconds;
    const auto pass = [&] {
        const double before_s = state.now_s;
        state.pass(&cue);
        progress.advance(state.now_s - before_s);
    };
    pass();
    if (loudspeaker != nullptr) {
        require_playing(loudspeaker->stamps.has_value());
        loudspeaker->sound.assign(cue.sound.begin(), cue.sound.end());
        loudspeaker->started = false;
        loudspeaker->playing = true;
        while (!loudspeaker->started && state.now_s < end_s) pass();
        const double latency_s = state.rig.loudspeakers[*cue.loudspeaker].latency_s;
        for (const double flash_s : cue.flashes_s) state.simulation->flash(played().room_time_s(flash_s) + latency_s);
    }
    while (state.now_s < end_s) pass();

    Take take;
    if (loudspeaker != nullptr) {
        require_playing(!loudspeaker->playing);
        take.played = played();
    }
    const std::scoped_lock lock(state.mutex);
    for (auto& [name, listener] : state.listeners) {
        if (!listener.take.channels.empty()) take.sounds[name] = listener.finish();
    }
    for (auto& [name, watcher] : state.watchers) take.glimpses[name] = std::exchange(watcher.glimpses, {});
    return take;
}

std::vector<std::string> Studio::cameras() const {
    const std::scoped_lock lock(state_->mutex);
    std::vector<std::string> names;
    for (const auto& [name, watcher] : state_->watchers) {
        if (watcher.stamps) names.push_back(name);
    }
    return names;
}

}  // namespace fieldloom::clients::rig
