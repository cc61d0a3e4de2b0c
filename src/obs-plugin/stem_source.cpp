// "Fieldloom Stem". OBS's mixer pulls each block from it, rather than being sent blocks by a thread: a source that has
// too little at one of the mixer's ticks stays a block late from then on, and a pulled one never has too little.
#include <util/platform.h>
#include <util/util_uint64.h>

#include <cmath>
#include <map>

#include "fieldloom/obs-plugin/sound_feed.hpp"
#include "fieldloom/obs-plugin/sources.hpp"

namespace fieldloom::obs {
namespace {

/// A block is fetched so long after the time of its pictures, which is how late a producer's sound may be. OBS buffers
/// as much, and that moves no timestamp.
constexpr std::int64_t grace_blocks = 3;
constexpr std::int64_t ticks_to_listen = 8;

std::int64_t length_ns(std::int64_t blocks, std::size_t sample_rate) {
    const auto length = util_mul_div64(std::abs(blocks) * AUDIO_OUTPUT_FRAMES, 1'000'000'000, sample_rate);
    return static_cast<std::int64_t>(length) * (blocks < 0 ? -1 : 1);
}

/// Numbers the ticks of OBS's mixer, alike in every source, so that all stems have the same timestamps.
class TickCounter {
public:
    /// Once for each tick, on the audio thread. Empty for the first few.
    std::optional<std::int64_t> count(std::size_t sample_rate) {
        const std::int64_t tick = ticks_++;
        if (offset_) return tick + *offset_;
        // A tick is never early, so the earliest tells when they are meant to be. Those that follow each other at
        // once are all late.
        const auto now_ns = static_cast<std::int64_t>(os_gettime_ns());
        const std::int64_t block_ns = length_ns(1, sample_rate);
        first_ns_ = std::min(first_ns_, now_ns - length_ns(tick, sample_rate));
        if (now_ns - std::exchange(last_ns_, now_ns) < block_ns / 2 || tick < ticks_to_listen) return std::nullopt;
        if (origin_ns == 0) origin_ns = first_ns_;
        offset_ = std::llround(1e-9 * static_cast<double>(first_ns_ - origin_ns) * static_cast<double>(sample_rate) /
                               AUDIO_OUTPUT_FRAMES);
        return tick + *offset_;
    }

    static inline std::int64_t origin_ns = 0;  ///< Of tick 0.

private:
    std::int64_t ticks_ = 0;
    std::int64_t first_ns_ = INT64_MAX;
    std::int64_t last_ns_ = 0;
    std::optional<std::int64_t> offset_;
};

/// All stems of a bus share one feed. Only on the graphics thread.
std::shared_ptr<SoundFeed> feed_of(const std::string& bus) {
    static std::map<std::string, std::weak_ptr<SoundFeed>> feeds;
    std::erase_if(feeds, [](const auto& each) { return each.second.expired(); });
    std::shared_ptr<SoundFeed> feed = feeds[bus].lock();
    if (!feed) {
        feeds[bus] = feed =
            std::make_shared<SoundFeed>(bus, introduction(), audio_output_get_sample_rate(obs_get_audio()));
    }
    return feed;
}

class StemSource {
public:
    StemSource(obs_data_t* settings, obs_source_t* source) : panel(source) { update(settings); }

    /// On any thread.
    void update(obs_data_t* settings) {
        const std::scoped_lock lock(mutex_);
        bus_ = obs_data_get_string(settings, "bus");
        key_ = obs_data_get_string(settings, "sound");
    }

    /// On the graphics thread, which may take the time to attach.
    void tick() {
        std::unique_lock lock(mutex_);
        const std::string key = key_;
        std::shared_ptr<SoundFeed> feed = feed_of(bus_);
        std::swap(feed_, feed);
        lock.unlock();

        feed_->attend();
        const bus::Setup* setup = feed_->setup();
        if (setup == nullptr) return panel.show(feed_->problem(), {});
        std::vector<Panel::Choice> choices;
        bool is_there = false;
        for (const bus::Sound& sound : setup->sounds) {
            const char* whole = sound.kind == bus::SoundKind::mix ? "Mix" : "Spatial bed";
            choices.push_back({key_of(sound), sound.kind == bus::SoundKind::stem ? "Stem: " + sound.name : whole});
            is_there |= choices.back().key == key;
        }
        panel.show(is_there ? "Receiving." : "Fieldloom has no sound '" + key + "'.", std::move(choices));
    }

    /// On the audio thread. The outputs are silent, and go on without a break when there is nothing to play.
    bool mix(std::uint64_t& timestamp, std::span<float* const> outputs, std::size_t sample_rate) {
        const std::optional<std::int64_t> tick = ticks_.count(sample_rate);
        if (!tick) return false;
        timestamp = TickCounter::origin_ns + length_ns(*tick - grace_blocks - 1, sample_rate);
        // A picture waits half of one of OBS's frames, on average, so the sound does too.
        const double start_s =
            1e-9 * (static_cast<double>(timestamp) - static_cast<double>(obs_get_frame_interval_ns()) / 2);
        const std::scoped_lock lock(mutex_);
        if (feed_) feed_->play(voice_, key_, {*tick, start_s, outputs, AUDIO_OUTPUT_FRAMES});
        return true;
    }

    Panel panel;

private:
    std::mutex mutex_;
    std::string bus_;
    std::string key_;
    std::shared_ptr<SoundFeed> feed_;
    TickCounter ticks_;
    Voice voice_;
};

StemSource& of(void* data) {
    return *static_cast<StemSource*>(data);
}

}  // namespace

obs_source_info stem_source() {
    obs_source_info info{};
    info.id = "fieldloom_stem";
    info.type = OBS_SOURCE_TYPE_INPUT;
    info.output_flags = OBS_SOURCE_AUDIO;
    info.icon_type = OBS_ICON_TYPE_AUDIO_INPUT;
    info.get_name = [](void*) { return "Fieldloom Stem"; };
    info.get_defaults = [](obs_data_t* settings) {
        obs_data_set_default_string(settings, "bus", bus::default_name);
        obs_data_set_default_string(settings, "sound", "mix");
    };
    info.create = [](obs_data_t* settings, obs_source_t* source) {
        void* made = nullptr;
        guarded([&] { made = new StemSource(settings, source); });
        return made;
    };
    info.destroy = [](void* data) { delete &of(data); };
    info.update = [](void* data, obs_data_t* settings) { guarded([&] { of(data).update(settings); }); };
    info.video_tick = [](void* data, float) { guarded([&] { of(data).tick(); }); };
    info.audio_mix = [](void* data, std::uint64_t* timestamp, audio_output_data* output, std::size_t channels,
                        std::size_t sample_rate) {
        bool has_block = false;
        guarded([&] {
            has_block = data != nullptr && of(data).mix(*timestamp, {output->data, channels}, sample_rate);
        });
        return has_block;
    };
    info.get_properties = [](void* data) {
        return Panel::properties(data != nullptr ? &of(data).panel : nullptr, "sound", "Sound");
    };
    return info;
}

}  // namespace fieldloom::obs
