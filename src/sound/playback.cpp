#include "fieldloom/sound/playback.hpp"

#include "fieldloom/sound/graph.hpp"
#include "fieldloom/sound/playback_queue.hpp"

namespace fieldloom::sound {

struct Playback::State {
    PlaybackQueue queue;
    std::unique_ptr<Graph> graph = connect();
    std::unique_ptr<Stream> stream;
};

Playback::Playback(const std::string& name, int sample_rate) : state_(std::make_unique<State>()) {
    state_->stream = state_->graph->play_stereo(
        name, sample_rate,
        [&queue = state_->queue](const DriverClock&, int, std::span<float> samples) { queue.pull(samples); });
}

Playback::~Playback() = default;

void Playback::play(std::span<const float> samples) {
    state_->queue.push(samples);
}

}  // namespace fieldloom::sound
