#include "fieldloom/media/packet_decoder.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>
}

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/core/error.hpp"

namespace fieldloom::media {
namespace {

constexpr std::int64_t most_pixels = 8192 * 8192;

}  // namespace

PacketDecoder::PacketDecoder(const PacketFormat& format, VideoInfo shape)
    : shape_(std::move(shape)), packet_(av_packet_alloc()), received_(av_frame_alloc()), frame_(av_frame_alloc()) {
    av_log_set_level(AV_LOG_QUIET);  // Its messages name no camera.
    const AVCodecDescriptor* named = avcodec_descriptor_get_by_name(format.codec.c_str());
    const AVCodec* codec =
        named != nullptr && named->type == AVMEDIA_TYPE_VIDEO ? avcodec_find_decoder(named->id) : nullptr;
    if (codec == nullptr) throw core::Failure(fmt::format("FFmpeg cannot decode '{}'", format.codec));
    decoder_.reset(avcodec_alloc_context3(codec));
    decoder_->width = format.width;
    decoder_->height = format.height;
    decoder_->pix_fmt = av_get_pix_fmt(format.pixel_format.c_str());
    // Raw pictures come from webcams, which V4L2 says use this matrix at any size.
    if (codec->id == AV_CODEC_ID_RAWVIDEO) decoder_->colorspace = AVCOL_SPC_SMPTE170M;
    decoder_->max_pixels = most_pixels;
    decoder_->thread_type = FF_THREAD_SLICE;  // Threads for whole frames would each hold one back.
    decoder_->thread_count = worker_threads();
    if (!format.extradata.empty()) {
        decoder_->extradata =
            static_cast<std::uint8_t*>(av_mallocz(format.extradata.size() + AV_INPUT_BUFFER_PADDING_SIZE));
        decoder_->extradata_size = static_cast<int>(format.extradata.size());
        std::ranges::copy(format.extradata, decoder_->extradata);
    }
    if (const int result = avcodec_open2(decoder_.get(), codec, nullptr); result < 0) {
        throw core::Failure(fmt::format("FFmpeg cannot decode '{}': {}", format.codec, error_text(result)));
    }
}

void PacketDecoder::restart() {
    avcodec_flush_buffers(decoder_.get());
}

void PacketDecoder::send(std::span<const std::uint8_t> bytes, std::int64_t number) {
    if (bytes.empty() || av_new_packet(packet_.get(), static_cast<int>(bytes.size())) < 0) return;
    std::ranges::copy(bytes, packet_->data);
    packet_->pts = number;
    avcodec_send_packet(decoder_.get(), packet_.get());
    av_packet_unref(packet_.get());
}

std::optional<std::int64_t> PacketDecoder::next() {
    if (avcodec_receive_frame(decoder_.get(), received_.get()) < 0) return std::nullopt;
    std::swap(received_, frame_);
    return frame_->pts;
}

int PacketDecoder::width() const {
    return frame_->width;
}

int PacketDecoder::height() const {
    return frame_->height;
}

void PacketDecoder::fit(int width, int height, std::span<std::uint8_t> nv12) {
    fitters_.try_emplace({width, height}, shape_, width, height).first->second.fit(*frame_, nv12);
}

}  // namespace fieldloom::media
