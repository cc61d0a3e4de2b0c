// Streams that PipeWire converts and routes: virtual sources, and plain playback.
#include <fmt/core.h>
#include <spa/param/audio/format-utils.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/sound/pipewire/connection.hpp"

namespace fieldloom::sound {
namespace {

spa_audio_info_raw format_of(std::uint32_t channels, std::uint32_t sample_rate) {
    spa_audio_info_raw format{.format = SPA_AUDIO_FORMAT_F32, .rate = sample_rate, .channels = channels};
    const std::uint32_t first = channels == 1   ? SPA_AUDIO_CHANNEL_MONO
                                : channels == 2 ? SPA_AUDIO_CHANNEL_FL
                                                : SPA_AUDIO_CHANNEL_AUX0;
    for (std::uint32_t channel = 0; channel < channels; ++channel) format.position[channel] = first + channel;
    return format;
}

struct OutputStream final : Stream {
    OutputStream(Connection& owner, std::uint32_t width, Graph::Filler fill)
        : graph(owner), channels(width), filler(std::move(fill)) {}

    ~OutputStream() override {
        const std::scoped_lock lock(graph);
        if (stream != nullptr) pw_stream_destroy(stream);
    }

    /// It takes over the properties. A rate of 0 is the graph's.
    void connect(const std::string& name, pw_properties* properties, int wanted_rate, int routing) {
        const std::scoped_lock lock(graph);
        stream = pw_stream_new(graph.core, name.c_str(), properties);
        if (stream == nullptr) throw core::Failure("PipeWire refuses a stream");
        pw_stream_add_listener(stream, &listener, &events, this);

        std::array<std::uint8_t, 1024> storage{};
        spa_pod_builder builder{};
        spa_pod_builder_init(&builder, storage.data(), storage.size());
        spa_audio_info_raw format = format_of(channels, wanted_rate);
        const spa_pod* parameter = spa_format_audio_raw_build(&builder, SPA_PARAM_EnumFormat, &format);
        const auto flags =
            static_cast<pw_stream_flags>(routing | PW_STREAM_FLAG_MAP_BUFFERS | PW_STREAM_FLAG_RT_PROCESS);
        if (pw_stream_connect(stream, PW_DIRECTION_OUTPUT, PW_ID_ANY, flags, &parameter, 1) < 0) {
            throw core::Failure("PipeWire refuses a stream");
        }
    }

    static void keep_position(void* opaque, std::uint32_t id, void* area, std::uint32_t /*size*/) {
        if (id == SPA_IO_Position) static_cast<OutputStream*>(opaque)->position = static_cast<spa_io_position*>(area);
    }

    static void keep_rate(void* opaque, std::uint32_t id, const spa_pod* parameter) {
        spa_audio_info_raw format{};
        if (id != SPA_PARAM_Format || parameter == nullptr || spa_format_audio_raw_parse(parameter, &format) < 0)
            return;
        static_cast<OutputStream*>(opaque)->sample_rate = static_cast<int>(format.rate);
    }

    static void process(void* opaque) {
        auto& self = *static_cast<OutputStream*>(opaque);
        const spa_io_position* position = self.position;
        pw_buffer* buffer = position != nullptr ? pw_stream_dequeue_buffer(self.stream) : nullptr;
        if (buffer == nullptr) return;
        const spa_io_clock clock = position->clock;
        const spa_data& data = buffer->buffer->datas[0];
        const std::uint32_t stride = self.channels * sizeof(float);
        const int rate = self.sample_rate;
        const std::uint64_t wanted = std::cmp_equal(rate, clock.rate.denom) ? clock.duration : buffer->requested;
        const bool fits = data.data != nullptr && rate > 0 && clock.rate.denom > 0 && wanted <= data.maxsize / stride;
        const std::uint32_t frames = fits ? wanted : 0;
        if (frames > 0) {
            self.filler({clock.id, static_cast<int>(clock.rate.denom), static_cast<std::int64_t>(clock.position),
                         static_cast<int>(clock.duration), static_cast<double>(clock.nsec) * 1e-9},
                        rate, {static_cast<float*>(data.data), frames * self.channels});
        }
        *data.chunk = {.offset = 0, .size = frames * stride, .stride = static_cast<std::int32_t>(stride)};
        pw_stream_queue_buffer(self.stream, buffer);
    }

    static constexpr pw_stream_events events{.version = PW_VERSION_STREAM_EVENTS,
                                             .io_changed = keep_position,
                                             .param_changed = keep_rate,
                                             .process = process};

    Connection& graph;
    std::uint32_t channels;
    Graph::Filler filler;
    pw_stream* stream = nullptr;
    spa_hook listener{};
    std::atomic<spa_io_position*> position = nullptr;
    std::atomic<int> sample_rate = 0;
};

}  // namespace

std::unique_ptr<Stream> Connection::play_stereo(const std::string& name, int sample_rate, Filler filler) {
    auto output = std::make_unique<OutputStream>(*this, 2, std::move(filler));
    pw_properties* properties = pw_properties_new(PW_KEY_MEDIA_TYPE, "Audio", PW_KEY_MEDIA_CATEGORY, "Playback",
                                                  PW_KEY_MEDIA_ROLE, "Game", PW_KEY_APP_NAME, "Fieldloom", nullptr);
    output->connect(name, properties, sample_rate, PW_STREAM_FLAG_AUTOCONNECT);
    return output;
}

std::unique_ptr<Stream> Connection::offer(const std::string& name, const std::string& description, int channels,
                                          Filler filler) {
    auto output = std::make_unique<OutputStream>(*this, channels, std::move(filler));
    pw_properties* properties = pw_properties_new(
        PW_KEY_MEDIA_CLASS, "Audio/Source", PW_KEY_NODE_NAME, name.c_str(), PW_KEY_NODE_DESCRIPTION,
        description.c_str(), PW_KEY_NODE_GROUP, fmt::format("fieldloom-{}", getpid()).c_str(), PW_KEY_NODE_VIRTUAL,
        "true", PW_KEY_NODE_LATENCY, wanted_cycle, virtual_source_key, "true", nullptr);
    output->connect(description, properties, 0, PW_STREAM_FLAG_NONE);
    return output;
}

}  // namespace fieldloom::sound
