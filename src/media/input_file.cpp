#include "fieldloom/media/input_file.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
}

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <span>

#include "fieldloom/core/error.hpp"

namespace fieldloom::media {
namespace {

constexpr int io_buffer_bytes = 32 << 10;
// Large enough to make the cost of a packet vanish, small enough to stay in the cache from read to conversion.
constexpr int wav_packet_bytes = 96 << 10;
constexpr int wav_probe_bytes = 16 << 10;

/// Formats that only point at other files or at the network. They would fail anyway; this says why.
constexpr const char* playlist_formats = "concat,hls,dash,imf,sdp,rtp,rtsp,sap,vobsub,avisynth,vapoursynth";

int refuse_to_open(AVFormatContext* /*format*/, AVIOContext** /*io*/, const char* /*url*/, int /*flags*/,
                   AVDictionary** /*options*/) {
    return AVERROR(EPERM);
}

}  // namespace

struct InputFile::State {
    std::filesystem::path path;
    std::ifstream file;
    std::int64_t size = 0;
    std::int64_t position = 0;
    std::optional<WavHeader> wav;
    AVIOContext* io = nullptr;
    AVFormatContext* format = nullptr;

    ~State() {
        avformat_close_input(&format);
        if (io != nullptr) av_freep(static_cast<void*>(&io->buffer));
        avio_context_free(&io);
    }

    [[noreturn]] void refuse(std::string_view reason) const {
        throw core::BadInput(fmt::format("{}: {}", path.string(), reason));
    }

    void open_bytes() {
        std::error_code error;
        const auto status = std::filesystem::status(path, error);
        if (error) refuse(error.message());
        if (!is_regular_file(status)) refuse("not a regular file");
        size = static_cast<std::int64_t>(file_size(path));
        if (size == 0) refuse("the file is empty");
        file.open(path, std::ios::binary);
        if (!file) refuse(std::strerror(errno));
        wav = read_wav_header(file, size);
        seek(this, 0, SEEK_SET);
        io = avio_alloc_context(static_cast<unsigned char*>(av_malloc(io_buffer_bytes)), io_buffer_bytes, 0, this, read,
                                nullptr, seek);
    }

    void open_format() {
        // The extension is all that FFmpeg learns of the name: it settles formats that have no signature.
        const std::string name = "input" + path.extension().string();
        const AVInputFormat* kind = nullptr;
        if (av_probe_input_buffer2(io, &kind, name.c_str(), nullptr, 0, 0) < 0) refuse("not a sound or video file");
        if (av_match_name(kind->name, playlist_formats) != 0) {
            refuse("a playlist, not a recording; give the files that it lists");
        }
        format = avformat_alloc_context();
        format->pb = io;
        format->io_open = refuse_to_open;
        AVDictionary* options = nullptr;
        av_dict_set(&options, "protocol_whitelist", "none", 0);  // Nested demuxers inherit this, but not io_open.
        if (wav) {
            // FFmpeg searches 16-bit sound for a disguised codec, slowly, and by default through 32 packets.
            av_dict_set_int(&options, "max_size", wav_probe_bytes, 0);
            av_dict_set_int(&options, "max_probe_packets", 1, 0);
        }
        int result = avformat_open_input(&format, "", kind, &options);
        av_dict_free(&options);
        if (result >= 0) result = avformat_find_stream_info(format, nullptr);
        if (result < 0) refuse(fmt::format("damaged, or not a sound or video file ({})", error_text(result)));
        if (wav) av_opt_set_int(format, "max_size", wav_packet_bytes, AV_OPT_SEARCH_CHILDREN);
    }

    static int read(void* opaque, std::uint8_t* bytes, int wanted) {
        State& self = *static_cast<State*>(opaque);
        const auto got = self.file.read(reinterpret_cast<char*>(bytes), wanted).gcount();
        if (self.wav && self.wav->repair) {
            std::int64_t at = self.wav->repair->offset - self.position;
            for (const char byte : self.wav->repair->bytes) {
                if (at >= 0 && at < got) bytes[at] = byte;
                ++at;
            }
        }
        self.position += got;
        if (got > 0) return static_cast<int>(got);
        return self.file.bad() ? AVERROR(EIO) : AVERROR_EOF;
    }

    static std::int64_t seek(void* opaque, std::int64_t offset, int whence) {
        State& self = *static_cast<State*>(opaque);
        if (whence == AVSEEK_SIZE) return self.size;
        if (whence != SEEK_SET) offset += whence == SEEK_END ? self.size : self.position;
        self.file.clear();
        if (!self.file.seekg(offset)) return AVERROR(EINVAL);
        return self.position = offset;
    }
};

InputFile::InputFile(const std::filesystem::path& path) : state_(std::make_unique<State>()) {
    av_log_set_level(AV_LOG_QUIET);  // Its messages name no file; ours do.
    state_->path = path;
    state_->open_bytes();
    state_->open_format();
}

InputFile::~InputFile() = default;

AVFormatContext& InputFile::format() const {
    return *state_->format;
}

const WavHeader* InputFile::wav_header() const {
    return state_->wav ? &*state_->wav : nullptr;
}

void InputFile::keep_only(int stream) const {
    for (AVStream* other : std::span(format().streams, format().nb_streams)) {
        other->discard = other->index == stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    }
}

Owned<AVCodecContext> InputFile::open_decoder(int stream, int threads) const {
    return media::open_decoder(*format().streams[stream], threads);
}

}  // namespace fieldloom::media
