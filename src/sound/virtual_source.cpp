#include "fieldloom/sound/virtual_source.hpp"

#include <fmt/core.h>
#include <spa/param/audio/format-utils.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/sound/graph_state.hpp"

namespace fieldloom::sound {
namespace {

/// It names no rate, and so takes the graph's.
spa_audio_info_raw format_of(std::uint32_t channels) {
    spa_audio_info_raw format{.format = SPA_AUDIO_FORMAT_F32, .channels = channels};
    const std::uint32_t first = channels == 1   ? SPA_AUDIO_CHANNEL_MONO
                                : channels == 2 ? SPA_AUDIO_CHANNEL_FL
                                                : SPA_AUDIO_CHANNEL_AUX0;
    for (std::uint32_t channel = 0; channel < channels; ++channel) format.position[channel] = first + channel;
    return format;
}

}  // namespace

struct VirtualSource::State {
    ~State() {
        const std::scoped_lock lock(graph);
        if (stream != nullptr) pw_stream_destroy(stream);
    }

    static void keep_position(void* opaque, std::uint32_t id, void* area, std::uint32_t /*size*/) {
        if (id == SPA_IO_Position) static_cast<State*>(opaque)->position = static_cast<spa_io_position*>(area);
    }

    static void keep_rate(void* opaque, std::uint32_t id, const spa_pod* parameter) {
        spa_audio_info_raw format{};
        if (id != SPA_PARAM_Format || parameter == nullptr || spa_format_audio_raw_parse(parameter, &format) < 0)
            return;
        static_cast<State*>(opaque)->sample_rate = static_cast<int>(format.rate);
    }

    static void process(void* opaque) {
        auto& state = *static_cast<State*>(opaque);
        const spa_io_position* position = state.position;
        pw_buffer* buffer = position != nullptr ? pw_stream_dequeue_buffer(state.stream) : nullptr;
        if (buffer == nullptr) return;
        const spa_io_clock clock = position->clock;
        const spa_data& data = buffer->buffer->datas[0];
        const std::uint32_t stride = state.channels * sizeof(float);
        const int rate = state.sample_rate;
        const std::uint64_t wanted = std::cmp_equal(rate, clock.rate.denom) ? clock.duration : buffer->requested;
        const bool fits = data.data != nullptr && rate > 0 && clock.rate.denom > 0 && wanted <= data.maxsize / stride;
        const std::uint32_t frames = fits ? wanted : 0;
        if (frames > 0) {
            state.filler({clock.id, static_cast<int>(clock.rate.denom), static_cast<std::int64_t>(clock.position),
                          static_cast<int>(clock.duration), static_cast<double>(clock.nsec) * 1e-9},
                         rate, {static_cast<float*>(data.data), frames * state.channels});
        }
        *data.chunk = {.offset = 0, .size = frames * stride, .stride = static_cast<std::int32_t>(stride)};
        pw_stream_queue_buffer(state.stream, buffer);
    }

    static constexpr pw_stream_events events{.version = PW_VERSION_STREAM_EVENTS,
                                             .io_changed = keep_position,
                                             .param_changed = keep_rate,
                                             .process = process};

    Graph::State& graph;
    std::uint32_t channels;
    Filler filler;
    pw_stream* stream = nullptr;
    spa_hook listener{};
    std::atomic<spa_io_position*> position = nullptr;
    std::atomic<int> sample_rate = 0;
};

VirtualSource::VirtualSource(Graph& graph, const std::string& name, const std::string& description, int channels,
                             Filler filler)
    : state_(new State{graph.state(), static_cast<std::uint32_t>(channels), std::move(filler)}) {
    const std::scoped_lock lock(graph.state());
    pw_properties* properties = pw_properties_new(
        PW_KEY_MEDIA_CLASS, "Audio/Source", PW_KEY_NODE_NAME, name.c_str(), PW_KEY_NODE_DESCRIPTION,
        description.c_str(), PW_KEY_NODE_GROUP, fmt::format("fieldloom-{}", getpid()).c_str(), PW_KEY_NODE_VIRTUAL,
        "true", PW_KEY_NODE_LATENCY, wanted_cycle, virtual_source_key, "true", nullptr);
    state_->stream = pw_stream_new(graph.state().core, description.c_str(), properties);
    if (state_->stream == nullptr) throw core::Failure("PipeWire refuses a source");
    pw_stream_add_listener(state_->stream, &state_->listener, &State::events, state_.get());

    std::array<std::uint8_t, 1024> storage{};
    spa_pod_builder builder{};
    spa_pod_builder_init(&builder, storage.data(), storage.size());
    spa_audio_info_raw format = format_of(channels);
    const spa_pod* parameter = spa_format_audio_raw_build(&builder, SPA_PARAM_EnumFormat, &format);
    const auto flags = static_cast<pw_stream_flags>(PW_STREAM_FLAG_MAP_BUFFERS | PW_STREAM_FLAG_RT_PROCESS);
    if (pw_stream_connect(state_->stream, PW_DIRECTION_OUTPUT, PW_ID_ANY, flags, &parameter, 1) < 0) {
        throw core::Failure("PipeWire refuses a source");
    }
}

VirtualSource::~VirtualSource() = default;

}  // namespace fieldloom::sound
