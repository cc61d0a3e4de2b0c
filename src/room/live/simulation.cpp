#include "fieldloom/room/live/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "fieldloom/room/live/simulation/air.hpp"
#include "fieldloom/room/live/simulation/portrait.hpp"

namespace fieldloom::room {
namespace {

constexpr int zero_crossings = 32;
constexpr double lead_s = 0.012;  // Emitters run this far ahead, which covers the resampler's reach.
constexpr double longest_stride_s = 0.05;
constexpr double flash_s = 0.1;
constexpr double pause_between_turns_s = 0.35;
constexpr int local_block_frames = 256;
constexpr int network_block_frames = 1024;
constexpr double lateness_s = 1;  // Of every eighth block, in a `late` fault.

const PlantedFault* fault_at(const SimulatedDevice& device, FaultKind kind, double time_s) {
    const auto found = std::ranges::find_if(device.faults, [&](const PlantedFault& fault) {
        return fault.kind == kind && time_s >= fault.at_s &&
               (kind == FaultKind::rate || time_s < fault.at_s + fault.seconds);
    });
    return found == device.faults.end() ? nullptr : &*found;
}

/// When something whose last part was taken at `taken_s` arrives.
double arrival_of(const SimulatedDevice& device, double taken_s, Dice& dice) {
    const PlantedFault* stall = fault_at(device, FaultKind::stall, taken_s);
    return (stall != nullptr ? stall->at_s + stall->seconds : taken_s + dice.between(0, device.jitter_s)) +
           device.latency_s + device.transit_s;
}

class Microphone {
public:
    Microphone(const Rig& rig, std::size_t index, std::span<const Emitter* const> heard, Intake& intake, double start_s)
        : rig_(rig),
          source_(rig.sources[index]),
          intake_(intake),
          start_s_(start_s),
          dice_(rig.simulation.seed * 977 + index) {
        for (const int channel : source_.channels) channels_ = std::max(channels_, channel + 1);
        paths_.resize(channels_);
        for (std::size_t kept = 0; kept < std::max<std::size_t>(source_.channels.size(), 1); ++kept) {
            std::vector<AirPath>& paths = paths_[source_.channels.empty() ? 0 : source_.channels[kept]];
            paths.clear();
            for (const Emitter* emitter : heard) {
                paths.emplace_back(*emitter, SimulatedRig::position_of(rig, index, kept), rig.simulation.echo, dice_);
            }
        }
        inlet_ = intake.open_sound(source_.name, source_.kind, channels_);
        start(source_.simulated.start_s, source_.simulated.sample_rate);
    }

    void run_to(double time_s) {
        const SimulatedDevice& device = source_.simulated;
        const int frames = device.transit_s > 0 ? network_block_frames : local_block_frames;
        while (time_of(block_.device_frame + frames) <= time_s) {
            const double from_s = time_of(block_.device_frame);
            const PlantedFault* change = fault_at(device, FaultKind::rate, from_s);
            if (const PlantedFault* unplug = fault_at(device, FaultKind::unplug, from_s)) {
                intake_.describe(source_.name, false, "unplugged");
                start(unplug->at_s + unplug->seconds, block_.sample_rate);
            } else if (change != nullptr && change->sample_rate != block_.sample_rate) {
                start(from_s + 0.05, change->sample_rate);
            } else {
                record(frames);
            }
        }
        for (auto due = travelling_.begin(); due != travelling_.end() && due->first <= time_s;
             due = travelling_.erase(due)) {
            due->second.block.arrival_s = start_s_ + due->first;
            inlet_->push(due->second.block, due->second.samples);
        }
    }

private:
    struct Packet {
        SoundBlock block;
        std::vector<float> samples;
    };

    double step_s() const { return 1 / (block_.sample_rate * (1 + source_.simulated.drift_ppm * 1e-6)); }
    double time_of(std::int64_t frame) const { return origin_s_ + static_cast<double>(frame) * step_s(); }

    void start(double time_s, int sample_rate) {
        if (!resampler_ || sample_rate != block_.sample_rate) {
            resampler_.emplace(zero_crossings, static_cast<double>(rig_.sample_rate) / sample_rate);
        }
        origin_s_ = time_s;
        block_ = {.epoch = block_.epoch + 1, .sample_rate = sample_rate, .channels = channels_};
    }

    std::vector<float> hear(double from_s, int frames) {
        const auto noise = static_cast<float>(std::sqrt(3) * std::pow(10, rig_.simulation.noise_db / 20));
        std::vector<float> interleaved(static_cast<std::size_t>(frames) * channels_);
        row_.resize(frames);
        for (int channel = 0; channel < channels_; ++channel) {
            for (float& sample : row_) sample = noise * dice_.noise();
            for (AirPath& path : paths_[channel]) path.add_heard(*resampler_, from_s, step_s(), row_);
            for (int frame = 0; frame < frames; ++frame) interleaved[frame * channels_ + channel] = row_[frame];
        }
        return interleaved;
    }

    void record(int frames) {
        const SimulatedDevice& device = source_.simulated;
        const double from_s = time_of(block_.device_frame);
        const double length_s = frames * step_s();
        if (block_.device_frame == 0) intake_.describe(source_.name, true, "simulated");
        Packet packet{block_, hear(from_s, frames)};
        if (device.transit_s == 0) packet.block.captured_s = start_s_ + from_s + device.latency_s;
        if (fault_at(device, FaultKind::mute, from_s) != nullptr) {
            packet.block.status = InputStatus::muted;
            std::ranges::fill(packet.samples, 0.0F);
        }
        double arrival_s = std::max(arrival_of(device, from_s + length_s, dice_), last_arrival_s_);
        last_arrival_s_ = arrival_s;
        if (fault_at(device, FaultKind::late, from_s) != nullptr && block_.sequence % 8 == 0) arrival_s += lateness_s;
        if (fault_at(device, FaultKind::reorder, from_s) != nullptr && block_.sequence % 2 == 0) {
            arrival_s += 1.5 * length_s + device.jitter_s;
        }
        if (fault_at(device, FaultKind::repeat, from_s) != nullptr)
            travelling_.emplace(arrival_s + length_s / 2, packet);
        travelling_.emplace(arrival_s, std::move(packet));
        block_.device_frame += frames;
        ++block_.sequence;
    }

    const Rig& rig_;
    const RigSource& source_;
    Intake& intake_;
    double start_s_;
    Dice dice_;
    int channels_ = 1;
    std::vector<std::vector<AirPath>> paths_;  ///< For each channel.
    SoundInlet* inlet_ = nullptr;
    std::optional<audio::Resampler> resampler_;
    double origin_s_ = 0;
    SoundBlock block_;  ///< The next.
    std::vector<float> row_;
    double last_arrival_s_ = 0;
    std::multimap<double, Packet> travelling_;
};

struct Camera {
    const RigSource* source = nullptr;
    VideoInlet* inlet = nullptr;
    std::shared_ptr<const VideoFormat> format;
    std::vector<std::size_t> talkers;  ///< Those that it shows.
    Dice dice{0};
    std::uint64_t next_frame = 0;
    std::deque<VideoPacket> travelling;
};

std::size_t nearest_talker(const Rig& rig, const RigSource& source) {
    const Position at = SimulatedRig::position_of(rig, &source - rig.sources.data());
    const auto& talkers = rig.simulation.talkers;
    const auto distance = [&](const SimulatedTalker& talker) {
        return std::hypot(talker.position[0] - at[0], talker.position[1] - at[1], talker.position[2] - at[2]);
    };
    return std::ranges::min_element(talkers, {}, distance) - talkers.begin();
}

}  // namespace

struct SimulatedRig::State {
    const Rig& rig;
    Intake& intake;
    double start_s;
    std::deque<Emitter> emitters;  ///< The talkers come first.
    std::deque<Microphone> microphones;
    std::vector<Camera> cameras;
    std::vector<double> flashes_s;
    double now_s = 0;

    /// Adds a talker who has turn `turn` in each round of `turns`.
    const Emitter& add_talker(Position position, std::size_t turn, std::size_t turns) {
        const auto speak = [this, turn, turns,
                            voice = Voice(rig.simulation.seed * 131 + emitters.size(), rig.sample_rate)](
                               std::int64_t frame, std::span<float> samples) mutable {
            const double turn_s = rig.simulation.turn_s;
            const double time_s = static_cast<double>(frame) / rig.sample_rate;
            const bool has_turn = static_cast<std::size_t>(time_s / turn_s) % turns == turn;
            voice.speak(has_turn && std::fmod(time_s, turn_s) < turn_s - pause_between_turns_s, samples);
        };
        return emitters.emplace_back(position, rig.sample_rate, 0, speak);
    }

    const Emitter& add_loudspeaker(std::size_t index, const LoudspeakerFeed& feed) {
        const double true_hz = rig.sample_rate * (1 + rig.loudspeakers[index].drift_ppm * 1e-6);
        const auto play = [this, index, true_hz, feed](std::int64_t frame, std::span<float> samples) {
            feed(index, frame, start_s + static_cast<double>(frame) / true_hz, samples);
        };
        return emitters.emplace_back(loudspeaker_position(rig, index), true_hz, rig.loudspeakers[index].latency_s,
                                     play);
    }

    void add_camera(const RigSource& source) {
        const VideoFormat format{"rawvideo", "nv12", source.width > 0 ? source.width : 640,
                                 source.height > 0 ? source.height : 360};
        Camera camera{&source, intake.open_video(source.name, source.kind), std::make_shared<VideoFormat>(format)};
        camera.dice = Dice(rig.simulation.seed * 313 + cameras.size());
        for (std::size_t talker = 0; talker < rig.simulation.talkers.size(); ++talker) {
            const auto is_theirs = [&](const std::string& name) {
                return nearest_talker(rig, *rig.find(name)) == talker;
            };
            if (source.shows.empty() || std::ranges::any_of(source.shows, is_theirs)) camera.talkers.push_back(talker);
        }
        intake.describe(source.name, true, "simulated");
        cameras.push_back(std::move(camera));
    }

    void photograph(Camera& camera) {
        const SimulatedDevice& device = camera.source->simulated;
        for (;; ++camera.next_frame) {
            const double device_s =
                static_cast<double>(camera.next_frame) / (camera.source->fps > 0 ? camera.source->fps : 30);
            const double taken_s = device.start_s + device_s / (1 + device.drift_ppm * 1e-6);
            if (taken_s > now_s) break;
            if (fault_at(device, FaultKind::unplug, taken_s) != nullptr) continue;
            std::vector<Sitter> sitters;
            for (const std::size_t talker : camera.talkers) {
                sitters.push_back({talker, std::min(1.0F, 12 * emitters[talker].level_at(taken_s))});
            }
            const bool lit = std::ranges::any_of(
                flashes_s, [&](double at_s) { return taken_s >= at_s && taken_s < at_s + flash_s; });
            VideoPacket& packet = camera.travelling.emplace_back(
                VideoPacket{.format = camera.format,
                            .bytes = paint_portrait(camera.format->width, camera.format->height, sitters, taken_s, lit),
                            .device_time_s = device_s,
                            .epoch = 1,
                            .sequence = camera.next_frame,
                            .arrival_s = start_s + arrival_of(device, taken_s, camera.dice)});
            if (device.transit_s == 0) packet.captured_s = start_s + taken_s + device.latency_s;
        }
        for (; !camera.travelling.empty() && camera.travelling.front().arrival_s <= start_s + now_s;
             camera.travelling.pop_front()) {
            camera.inlet->push(std::move(camera.travelling.front()));
        }
    }
};

SimulatedRig::SimulatedRig(const Rig& rig, Intake& intake, const LoudspeakerFeed& feed, double start_s)
    : state_(new State{rig, intake, start_s}) {
    const std::vector<SimulatedTalker>& talkers = rig.simulation.talkers;
    std::vector<const Emitter*> room;
    for (std::size_t index = 0; index < talkers.size(); ++index) {
        room.push_back(&state_->add_talker(talkers[index].position, index, talkers.size()));
    }
    for (std::size_t index = 0; feed && index < rig.loudspeakers.size(); ++index) {
        room.push_back(&state_->add_loudspeaker(index, feed));
    }
    for (std::size_t index = 0; index < rig.sources.size(); ++index) {
        const RigSource& source = rig.sources[index];
        if (source.kind != SourceKind::simulated) continue;
        if (source.simulated.picture) state_->add_camera(source);
        if (!source.simulated.sound) continue;
        std::vector<const Emitter*> heard = room;
        if (source.simulated.remote) heard = {&state_->add_talker(position_of(rig, index), 1, 2)};
        state_->microphones.emplace_back(rig, index, heard, intake, start_s);
    }
}

SimulatedRig::~SimulatedRig() = default;

bool SimulatedRig::advance_to(double host_s) {
    State& state = *state_;
    while (state.now_s < host_s - state.start_s) {
        state.now_s = std::min(state.now_s + longest_stride_s, host_s - state.start_s);
        for (Emitter& emitter : state.emitters) emitter.run_to(state.now_s + lead_s);
        for (Microphone& microphone : state.microphones) microphone.run_to(state.now_s);
        for (Camera& camera : state.cameras) state.photograph(camera);
    }
    return true;
}

void SimulatedRig::flash(double host_s) {
    state_->flashes_s.push_back(host_s - state_->start_s);
}

Position SimulatedRig::position_of(const Rig& rig, std::size_t source, std::size_t channel) {
    const std::vector<Position>& known = rig.sources[source].positions;
    if (channel < known.size()) return known[channel];
    const double angle = 2.4 * static_cast<double>(source) + 0.1 * static_cast<double>(channel);
    return {std::cos(angle), std::sin(angle), 1.2};
}

Position SimulatedRig::loudspeaker_position(const Rig& rig, std::size_t loudspeaker) {
    const double angle = 1 + 2.4 * static_cast<double>(loudspeaker);
    return rig.loudspeakers[loudspeaker].position.value_or(Position{2 * std::cos(angle), 2 * std::sin(angle), 1.5});
}

}  // namespace fieldloom::room
