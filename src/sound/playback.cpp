#include "fieldloom/sound/playback.hpp"

#include <pipewire/pipewire.h>
#include <spa/param/audio/format-utils.h>

#include <algorithm>
#include <array>

#include "fieldloom/core/error.hpp"
#include "fieldloom/sound/playback_queue.hpp"

namespace fieldloom::sound {

struct Playback::State {
    PlaybackQueue queue;
    pw_stream_events events{.version = PW_VERSION_STREAM_EVENTS, .process = process};
    pw_thread_loop* loop = nullptr;
    pw_stream* stream = nullptr;

    ~State() {
        if (loop != nullptr) pw_thread_loop_stop(loop);
        if (stream != nullptr) pw_stream_destroy(stream);
        if (loop != nullptr) pw_thread_loop_destroy(loop);
    }

    /// On the audio thread.
    static void process(void* opaque) {
        constexpr std::uint32_t stride = PlaybackQueue::channels * sizeof(float);
        auto& state = *static_cast<State*>(opaque);
        pw_buffer* buffer = pw_stream_dequeue_buffer(state.stream);
        if (buffer == nullptr) return;
        const spa_data& data = buffer->buffer->datas[0];
        std::uint32_t frames = data.data != nullptr ? data.maxsize / stride : 0;
        if (buffer->requested > 0) frames = std::min<std::uint64_t>(frames, buffer->requested);
        state.queue.pull({static_cast<float*>(data.data), frames * PlaybackQueue::channels});
        *data.chunk = {.offset = 0, .size = frames * stride, .stride = stride};
        pw_stream_queue_buffer(state.stream, buffer);
    }
};

Playback::Playback(const std::string& name, int sample_rate) : state_(std::make_unique<State>()) {
    pw_init(nullptr, nullptr);
    state_->loop = pw_thread_loop_new("sound", nullptr);
    if (state_->loop == nullptr) throw core::Failure("PipeWire is not installed");
    pw_properties* properties = pw_properties_new(PW_KEY_MEDIA_TYPE, "Audio", PW_KEY_MEDIA_CATEGORY, "Playback",
                                                  PW_KEY_MEDIA_ROLE, "Game", PW_KEY_APP_NAME, "Fieldloom", nullptr);
    state_->stream = pw_stream_new_simple(pw_thread_loop_get_loop(state_->loop), name.c_str(), properties,
                                          &state_->events, state_.get());

    std::array<std::uint8_t, 1024> storage{};
    spa_pod_builder builder{};
    spa_pod_builder_init(&builder, storage.data(), storage.size());
    spa_audio_info_raw format{.format = SPA_AUDIO_FORMAT_F32,
                              .rate = static_cast<std::uint32_t>(sample_rate),
                              .channels = PlaybackQueue::channels,
                              .position = {SPA_AUDIO_CHANNEL_FL, SPA_AUDIO_CHANNEL_FR}};
    const spa_pod* parameter = spa_format_audio_raw_build(&builder, SPA_PARAM_EnumFormat, &format);
    const auto flags = static_cast<pw_stream_flags>(PW_STREAM_FLAG_AUTOCONNECT | PW_STREAM_FLAG_MAP_BUFFERS |
                                                    PW_STREAM_FLAG_RT_PROCESS);
    if (state_->stream == nullptr ||
        pw_stream_connect(state_->stream, PW_DIRECTION_OUTPUT, PW_ID_ANY, flags, &parameter, 1) < 0 ||
        pw_thread_loop_start(state_->loop) < 0) {
        throw core::Failure("PipeWire is not running");
    }
}

Playback::~Playback() = default;

void Playback::play(std::span<const float> samples) {
    state_->queue.push(samples);
}

}  // namespace fieldloom::sound
