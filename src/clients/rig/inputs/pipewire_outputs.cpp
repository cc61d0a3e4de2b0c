// The room's tracks as PipeWire sources.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "fieldloom/clients/rig/inputs/inputs.hpp"
#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/clients/rig/inputs/track_ring.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr double usual_graph_rate = 48000;

class PipewireOutputs : public room::Output {
public:
    explicit PipewireOutputs(int sample_rate)
        : resampler_(64, sample_rate / usual_graph_rate),
          playhead_(sample_rate),
          keeper_([this](sound::Graph* graph) { tend(graph); }) {}

    void add_track(const room::Track& track) override {
        if (track.kind == room::TrackKind::raw) return;
        owned_.at(track.index) = std::make_unique<Lane>(track, resampler_);
        lanes_[track.index] = owned_[track.index].get();
    }

    void take(const room::FinishedBlock& block) noexcept override {
        for (std::size_t index = 0; index < block.tracks.size(); ++index) {
            if (Lane* lane = lanes_[index]) lane->ring.write(block.first_frame, block.tracks[index].interleaved);
        }
        playhead_.pass(block);
    }

private:
    struct Lane {
        Lane(room::Track of, const audio::Resampler& resampler)
            : track(std::move(of)), ring(track.channels, resampler) {}

        room::Track track;
        TrackRing ring;
        std::unique_ptr<sound::Stream> source;  ///< The keeper's, as is the next.
        bool is_offered = false;
    };

    void tend(sound::Graph* graph) {
        for (Lane* lane : lanes_) {
            if (lane == nullptr || std::exchange(lane->is_offered, graph != nullptr) == (graph != nullptr)) continue;
            lane->source = graph != nullptr ? offer(*graph, *lane) : nullptr;
        }
    }

    std::unique_ptr<sound::Stream> offer(sound::Graph& graph, Lane& lane) {
        try {
            return graph.offer("fieldloom." + lane.track.name, "Fieldloom " + lane.track.name, lane.track.channels,
                               [this, &lane](const sound::DriverClock& cycle, int rate, std::span<float> interleaved) {
                                   const Playhead::Stretch stretch = playhead_.stretch_of(cycle);
                                   if (rate == cycle.sample_rate) return lane.ring.read(stretch, interleaved);
                                   lane.ring.read_on(stretch, static_cast<double>(cycle.sample_rate) / rate,
                                                     interleaved);
                               });
        } catch (const core::Failure& problem) {
            core::log(core::Severity::warning, fmt::format("{}: {}", lane.track.name, problem.what()));
            return nullptr;
        }
    }

    audio::Resampler resampler_;
    Playhead playhead_;
    std::array<std::unique_ptr<Lane>, room::most_tracks> owned_;
    std::array<std::atomic<Lane*>, room::most_tracks> lanes_{};
    GraphKeeper keeper_;
};

}  // namespace

std::unique_ptr<room::Output> open_pipewire_outputs(const room::Rig& rig) {
    return std::make_unique<PipewireOutputs>(rig.sample_rate);
}

}  // namespace fieldloom::clients::rig
