#include "fieldloom/audio/dsp/chain.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <limits>
#include <thread>

#include "fieldloom/audio/dsp/bed.hpp"
#include "fieldloom/audio/dsp/mixer.hpp"
#include "fieldloom/audio/dsp/patch_slot.hpp"
#include "fieldloom/audio/dsp/separator.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr std::size_t nobody = std::numeric_limits<std::size_t>::max();

const ChainSetup& checked(const ChainSetup& setup) {
    const auto require = [](bool holds, const std::string& rule) {
        if (!holds) throw core::BadInput(rule);
    };
    const auto separated = std::ranges::count(setup.sources, true, &SourceSetup::separate);
    require(setup.sample_rate >= 8000 && setup.sample_rate <= 384'000, "sound is processed at 8 to 384 kHz");
    require(setup.sources.size() <= most_sources,
            fmt::format("at most {} sources can be processed, not {}", most_sources, setup.sources.size()));
    require(std::cmp_less_equal(separated, most_separated),
            fmt::format("at most {} microphones can be separated, not {}", most_separated, separated));
    require(setup.loudness_lufs >= lowest_loudness_lufs && setup.loudness_lufs <= highest_loudness_lufs,
            fmt::format("the loudness must be from {} to {} LUFS", lowest_loudness_lufs, highest_loudness_lufs));
    require(std::isfinite(setup.viewpoint.facing_degrees), "the listener must face a finite angle");
    for (const SourceSetup& source : setup.sources) {
        require(std::abs(source.gain_db) <= 60, "a source's gain must be from -60 to 60 dB");
    }
    return setup;
}

/// Empty unless there are two.
std::vector<std::size_t> separated_sources(const ChainSetup& setup) {
    std::vector<std::size_t> members;
    for (std::size_t source = 0; source < setup.sources.size(); ++source) {
        if (setup.sources[source].separate && !setup.sources[source].always_open) members.push_back(source);
    }
    if (members.size() < 2) members.clear();
    return members;
}

std::vector<bool> microphones_of(const ChainSetup& setup) {
    std::vector<bool> marks;
    for (const SourceSetup& source : setup.sources)
        marks.push_back(!source.always_open && (source.in_mix || source.separate));
    return marks;
}

/// One source on its way through. Its rings are indexed by the input's sample count.
struct Lane {
    Cascade correction;
    std::unique_ptr<PatchSlot> patch;
    std::optional<Position> position;
    std::vector<float> finished;
    std::vector<std::uint8_t> is_gap;
    std::size_t zeros = 0;  ///< In a row, up to the latest input.
};

}  // namespace

struct Chain::State {
    explicit State(const ChainSetup& setup);

    void take(std::size_t source, std::span<const float> samples, std::size_t count);
    void give(const Outputs& outputs, std::size_t at, std::size_t count) const;
    void run_step();
    void watch_patches(const std::stop_token& stop);

    std::size_t latency;
    std::size_t ring_mask;
    std::size_t taken = 0;
    std::vector<Lane> lanes;
    std::vector<Step> steps;
    Talkers talkers;
    std::optional<Separator> separator;
    Mixer mixer;
    std::optional<Bed> bed;
    Step mix{};
    Bed::Channels bed_channels{};
    std::atomic<std::uint64_t> talking = 0;  ///< A bit for each source.
    std::atomic<std::size_t> speaker = nobody;
    std::jthread watcher;
};

Chain::State::State(const ChainSetup& setup)
    : latency(Chain::latency(setup)),
      ring_mask(std::bit_ceil(latency + step_size) - 1),
      steps(setup.sources.size()),
      talkers(setup.sample_rate, microphones_of(setup)),
      mixer(setup) {
    for (const SourceSetup& source : setup.sources) {
        lanes.push_back({correction_for(source.response, setup.sample_rate),
                         source.patch.empty() ? nullptr : std::make_unique<PatchSlot>(source.patch, setup.sample_rate),
                         source.position, std::vector<float>(ring_mask + 1),
                         std::vector<std::uint8_t>(ring_mask + 1, 1)});
    }
    if (const auto members = separated_sources(setup); !members.empty())
        separator.emplace(setup.sample_rate, lanes.size(), members);
    if (setup.bed) bed.emplace(setup);
    if (setup.watch_patches && std::ranges::any_of(lanes, [](const Lane& lane) { return lane.patch != nullptr; })) {
        watcher = std::jthread([this](const std::stop_token& stop) { watch_patches(stop); });
    }
}

void Chain::State::watch_patches(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, std::chrono::milliseconds(50), [&] { return stop.stop_requested(); })) {
        for (Lane& lane : lanes) {
            if (lane.patch) lane.patch->tend();
        }
    }
}

void Chain::State::take(std::size_t source, std::span<const float> samples, std::size_t count) {
    Lane& lane = lanes[source];
    float* step = &steps[source][taken % step_size];
    std::uint8_t* is_gap = &lane.is_gap[taken & ring_mask];
    std::fill_n(is_gap, count, samples.empty());
    if (samples.empty()) std::fill_n(step, count, 0.F);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        // One sample that is not a number would spoil every filter for good.
        const float size = std::abs(samples[i]);
        step[i] = size > 1e-12F && size < 1000 ? samples[i] : 0;
        lane.zeros = step[i] == 0 ? lane.zeros + 1 : 0;
        // A patch may ring on through digital silence.
        if (lane.zeros < step_size || lane.patch) continue;
        const std::size_t newly_known = lane.zeros == step_size ? step_size : 1;
        for (std::size_t back = 0; back < newly_known; ++back) lane.is_gap[(taken + i - back) & ring_mask] = 1;
    }
}

void Chain::State::give(const Outputs& outputs, std::size_t at, std::size_t count) const {
    for (std::size_t source = 0; source < outputs.stems.size(); ++source) {
        if (outputs.stems[source].empty()) continue;
        const Lane& lane = lanes[source];
        const std::size_t from = (taken - latency) & ring_mask;
        for (std::size_t i = 0; i < count; ++i) {
            outputs.stems[source][at + i] = lane.is_gap[from + i] != 0 ? 0 : lane.finished[from + i];
        }
    }
    const auto copy = [&](const Step& step, std::span<float> out) {
        if (!out.empty()) std::copy_n(&step[taken % step_size], count, &out[at]);
    };
    copy(mix, outputs.mix);
    for (std::size_t channel = 0; channel < 4; ++channel) copy(bed_channels[channel], outputs.bed[channel]);
    for (std::size_t channel = 0; channel < 2; ++channel) copy(bed_channels[4 + channel], outputs.stereo[channel]);
}

void Chain::State::run_step() {
    talkers.listen(steps);
    for (std::size_t source = 0; source < lanes.size(); ++source) lanes[source].correction.process(steps[source]);
    if (separator) separator->process(steps, talkers);
    std::uint64_t bits = 0;
    for (std::size_t source = 0; source < lanes.size(); ++source) {
        Lane& lane = lanes[source];
        if (lane.patch) lane.patch->process(steps[source]);
        std::ranges::copy(steps[source], &lane.finished[(taken - latency + Limiter::latency) & ring_mask]);
        bits |= static_cast<std::uint64_t>(talkers.is_talking(source)) << source;
    }
    talking.store(bits, std::memory_order_relaxed);
    const std::size_t leader = talkers.leader().value_or(nobody);
    speaker.store(leader != nobody && talkers.is_talking(leader) ? leader : nobody, std::memory_order_relaxed);

    mixer.process(steps, talkers, mix);
    if (!bed) return;
    for (std::size_t source = 0; source < lanes.size(); ++source) {
        if (const Step* part = mixer.part(source)) bed->add(source, *part);
    }
    bed->finish(bed_channels);
}

Chain::Chain(const ChainSetup& setup) : state_(std::make_unique<State>(checked(setup))) {}

Chain::~Chain() = default;

std::size_t Chain::latency(const ChainSetup& setup) {
    return step_size + Limiter::latency +
           (separated_sources(setup).empty() ? 0 : Separator::latency(setup.sample_rate));
}

void Chain::process(std::size_t frames, std::span<const StemInput> inputs, const Outputs& outputs) noexcept {
    State& state = *state_;
    for (std::size_t source = 0; source < inputs.size(); ++source) {
        state.mixer.muffle(source, inputs[source].has_calls);
        const bool has_moved = state.talkers.set_locked(source, inputs[source].is_locked);
        if (has_moved && state.separator) state.separator->forget(source);
    }
    for (std::size_t at = 0; at < frames;) {
        const std::size_t count = std::min(frames - at, step_size - state.taken % step_size);
        for (std::size_t source = 0; source < inputs.size(); ++source) {
            const auto samples = inputs[source].samples;
            state.take(source, samples.empty() ? samples : samples.subspan(at, count), count);
        }
        state.give(outputs, at, count);
        at += count;
        state.taken += count;
        if (state.taken % step_size == 0) state.run_step();
    }
}

bool Chain::is_talking(std::size_t source) const noexcept {
    return (state_->talking.load(std::memory_order_relaxed) >> source & 1) != 0;
}

void Chain::steer(std::size_t source, const Position& talker) noexcept {
    if (state_->bed) state_->bed->steer(source, talker);
}

void Chain::steer(const Position& talker) noexcept {
    std::size_t chosen = nobody;
    double nearest_m = std::numeric_limits<double>::infinity();
    for (std::size_t source = 0; source < state_->lanes.size(); ++source) {
        const auto& at = state_->lanes[source].position;
        if (!at || !is_talking(source)) continue;
        const double distance_m = std::hypot((*at)[0] - talker[0], (*at)[1] - talker[1], (*at)[2] - talker[2]);
        if (distance_m >= nearest_m) continue;
        nearest_m = distance_m;
        chosen = source;
    }
    if (chosen == nobody) chosen = state_->speaker.load(std::memory_order_relaxed);
    if (chosen != nobody) steer(chosen, talker);
}

}  // namespace fieldloom::audio::dsp
