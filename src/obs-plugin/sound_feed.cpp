#include "fieldloom/obs-plugin/sound_feed.hpp"

#include <algorithm>

namespace fieldloom::obs {
namespace {

constexpr int zero_crossings = 64;
/// What a producer left behind plays out and fades, rather than end in a click.
constexpr double tail_s = 0.5;

}  // namespace

SoundFeed::SoundFeed(std::string bus, const bus::Request& introduction, std::uint32_t sample_rate)
    : consumer_(std::move(bus), [introduction](const bus::Catalogue&) { return introduction; }),
      sample_rate_(sample_rate) {}

void SoundFeed::attend() {
    consumer_.attend();
    const std::shared_ptr<const bus::Attachment>& attachment = consumer_.attachment();
    if (attachment) attached_s_ = bus::now_s();
    if (attachment ? reel_ && reel_->attachment == attachment : bus::now_s() - attached_s_ < tail_s) return;
    std::vector<std::string> keys;
    std::unique_ptr<Reel> reel;
    const bool goes_on = attachment && reel_ && reel_->attachment->seat == attachment->seat;
    if (attachment) {
        const bus::Setup& setup = attachment->catalogue.setup();
        for (const bus::Sound& sound : setup.sounds) keys.push_back(key_of(sound));
        const double rate = setup.sample_rate;
        if (!goes_on)
            reel = std::make_unique<Reel>(Reel{{zero_crossings, rate / sample_rate_}, Playhead(rate, sample_rate_)});
        attachment->seat->sample_rate = sample_rate_;
    }
    const std::scoped_lock lock(mutex_);
    if (!goes_on) std::swap(reel_, reel);
    if (!reel_) return;
    reel_->attachment = attachment;
    std::swap(reel_->keys, keys);
}

const bus::Setup* SoundFeed::setup() const {
    return consumer_.attachment() ? &consumer_.attachment()->catalogue.setup() : nullptr;
}

void SoundFeed::play(Voice& voice, const std::string& key, const Block& block) {
    const std::scoped_lock lock(mutex_);
    if (!reel_) return;
    Reel& reel = *reel_;
    const bus::Catalogue& catalogue = reel.attachment->catalogue;
    bus::Seat& seat = *reel.attachment->seat;
    if (const auto clock = catalogue.clock()) reel.clock = clock;
    if (!reel.clock) return;
    if (block.number > reel.block) {
        reel.block = block.number;
        reel.stretch = reel.playhead.advance(*reel.clock, block.start_s, block.frames);
        seat.jumps = reel.playhead.jumps();
    }
    const std::size_t sound = std::ranges::find(reel.keys, key) - reel.keys.begin();
    if (sound == reel.keys.size()) return;
    // A voice may count its blocks a little behind the others.
    Stretch stretch = reel.stretch;
    stretch.position -= stretch.step * static_cast<double>((reel.block - block.number) * std::int64_t(block.frames));
    const Voice::Counts counts = voice.play(catalogue, sound, reel.resampler, stretch, block.outputs, block.frames);
    seat.played_frames[sound] += counts.played;
    seat.late_frames[sound] += counts.late;
}

}  // namespace fieldloom::obs
