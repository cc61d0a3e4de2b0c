// A rig's microphones, loopbacks and loudspeakers.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "fieldloom/clients/rig/inputs/device_matcher.hpp"
#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/clients/rig/inputs/loudspeaker_line.hpp"
#include "fieldloom/clients/rig/inputs/openers.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

using Stream = std::unique_ptr<sound::DeviceStream>;

/// One source's or loudspeaker's use of a device.
class Use {
public:
    virtual ~Use() = default;

    /// `device` is null while it is away.
    void tend(sound::Graph& graph, const sound::Device* device, std::string_view wanted) {
        if (device == nullptr) {
            const std::string words = fmt::format("'{}' is not there; 'fieldloom devices' lists what is", wanted);
            return let_go(was_there_ ? "unplugged" : words);
        }
        was_there_ = true;
        try {
            if (!stream_ || held_ != std::pair(device->serial, device->channels) || !stream_->is_linked()) {
                stream_.reset();
                held_ = {device->serial, device->channels};
                stream_ = open(graph, *device);
            }
            const bool follows = stream_->follows_another_clock();
            tell(true, device->description + (follows ? ", which PipeWire resamples to another device's clock" : ""));
        } catch (const core::Failure& problem) {
            tell(false, fmt::format("{}: {}", device->description, problem.what()));
        }
    }

    void let_go(const std::string& why) {
        stream_.reset();
        if (!why.empty()) tell(false, why);
    }

private:
    virtual Stream open(sound::Graph& graph, const sound::Device& device) = 0;
    virtual void tell(bool connected, const std::string& words) = 0;

    Stream stream_;
    std::pair<std::uint64_t, int> held_;
    bool was_there_ = false;
};

class Recording : public Use {
public:
    Recording(room::RigSource source, room::Intake& intake)
        : source_(std::move(source)), intake_(intake), condition_(intake, source_.name) {}

private:
    Stream open(sound::Graph& graph, const sound::Device& device) override {
        if (device.channels > room::most_channels) {
            throw core::Failure(fmt::format("it has more than {} channels", room::most_channels));
        }
        room::SoundInlet* inlet = intake_.open_sound(source_.name, source_.kind, device.channels);
        if (inlet == nullptr) throw core::Failure("the room has no place for it");
        block_.channels = device.channels;
        const auto record = [this, inlet, first_epoch = block_.epoch + 1](const sound::Cycle& cycle,
                                                                          std::span<const float> interleaved) {
            block_.device_frame = cycle.count.frame;
            block_.epoch = first_epoch + cycle.count.epoch;
            block_.sample_rate = cycle.sample_rate;
            block_.arrival_s = room::host_time_s();
            block_.captured_s = cycle.time_s;
            block_.status = cycle.muted ? room::InputStatus::muted : room::InputStatus::present;
            inlet->push(block_, interleaved);
            ++block_.sequence;
        };
        return graph.record(device, "fieldloom-in." + source_.name, record);
    }

    void tell(bool connected, const std::string& words) override { condition_.set(connected, words); }

    room::RigSource source_;
    room::Intake& intake_;
    Condition condition_;
    room::SoundBlock block_;  ///< The real-time thread's, while there is a stream.
};

class Playing : public Use {
public:
    Playing(const room::Rig& rig, std::size_t index, const room::LoudspeakerFeed& feed)
        : loudspeaker_(rig.loudspeakers[index]), line_(feed, index, rig.sample_rate) {}

private:
    Stream open(sound::Graph& graph, const sound::Device& device) override {
        line_.restart();
        return graph.play(device, "fieldloom-out." + loudspeaker_.name, loudspeaker_.channel,
                          [this](const sound::Cycle& cycle, std::span<float> mono) { line_.play(cycle, mono); });
    }

    void tell(bool connected, const std::string& words) override {
        if (std::exchange(told_, words) == words) return;
        core::log(connected ? core::Severity::note : core::Severity::warning,
                  fmt::format("loudspeaker {}: {}", loudspeaker_.name, words));
    }

    room::RigLoudspeaker loudspeaker_;
    LoudspeakerLine line_;
    std::string told_;
};

/// The uses of sources, or of sinks.
struct Side {
    void add(const std::string& device, std::unique_ptr<Use> use) {
        names.push_back(device.empty() ? "default" : device);
        uses.push_back(std::move(use));
        matcher = DeviceMatcher(names);
    }

    void tend(sound::Graph& graph, std::vector<sound::Device> devices) {
        std::erase_if(devices, [&](const sound::Device& device) { return device.is_sink != of_sinks; });
        std::vector<PresentDevice> present;
        present.reserve(devices.size());
        for (const sound::Device& device : devices) {
            present.push_back({device.id, device.node_name, device.is_default && !device.is_ours});
        }
        const auto places = matcher.match(present);
        for (std::size_t at = 0; at < uses.size(); ++at) {
            uses[at]->tend(graph, places[at] ? &devices[*places[at]] : nullptr, names[at]);
        }
    }

    bool of_sinks;
    std::vector<std::string> names;
    std::vector<std::unique_ptr<Use>> uses;
    DeviceMatcher matcher{names};
};

class SoundDevices : public room::Input {
public:
    SoundDevices(Side sources, Side sinks)
        : sides_{std::move(sources), std::move(sinks)}, keeper_([this](sound::Graph* graph) { tend(graph); }) {}
    ~SoundDevices() override { is_ending_ = true; }

private:
    void tend(sound::Graph* graph) {
        if (graph != nullptr) {
            const std::vector<sound::Device> devices = graph->devices();
            for (Side& side : sides_) side.tend(*graph, devices);
            return;
        }
        for (Side& side : sides_) {
            for (const auto& use : side.uses) use->let_go(is_ending_ ? "" : "PipeWire has ended");
        }
    }

    std::array<Side, 2> sides_;
    std::atomic<bool> is_ending_ = false;
    GraphKeeper keeper_;
};

}  // namespace

std::unique_ptr<room::Input> open_sound_devices(const room::Rig& rig, room::Intake& intake,
                                                const room::LoudspeakerFeed& feed) {
    Side sources{.of_sinks = false};
    Side sinks{.of_sinks = true};
    for (const room::RigSource& source : rig.sources) {
        if (source.kind != room::SourceKind::microphone && source.kind != room::SourceKind::loopback) continue;
        Side& side = source.kind == room::SourceKind::loopback ? sinks : sources;
        side.add(source.device, std::make_unique<Recording>(source, intake));
    }
    for (std::size_t index = 0; feed && index < rig.loudspeakers.size(); ++index) {
        sinks.add(rig.loudspeakers[index].device, std::make_unique<Playing>(rig, index, feed));
    }
    if (sources.uses.empty() && sinks.uses.empty()) return nullptr;
    return std::make_unique<SoundDevices>(std::move(sources), std::move(sinks));
}

}  // namespace fieldloom::clients::rig
