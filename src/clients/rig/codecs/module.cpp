#include "fieldloom/clients/rig/codecs/feeds.hpp"
#include "fieldloom/clients/rig/codecs/file_player.hpp"
#include "fieldloom/media/packet_decoder.hpp"

namespace fieldloom::clients::rig {
namespace {

class Decoder final : public PictureDecoder {
public:
    explicit Decoder(const room::VideoFormat& format)
        : decoder_({format.codec, format.pixel_format, format.width, format.height, format.extradata},
                   {.rotation_degrees = format.rotation_degrees, .mirrored = format.mirrored}) {}

    void restart() override { decoder_.restart(); }
    void send(std::span<const std::uint8_t> bytes, std::int64_t number) override { decoder_.send(bytes, number); }
    std::optional<Picture> next() override {
        const std::optional<std::int64_t> number = decoder_.next();
        return number ? std::optional(Picture{*number, decoder_.width(), decoder_.height()}) : std::nullopt;
    }
    void fit(int width, int height, std::span<std::uint8_t> nv12) override { decoder_.fit(width, height, nv12); }

private:
    media::PacketDecoder decoder_;
};

class Encoder final : public FilmEncoder {
public:
    explicit Encoder(media::ProgramEncoderSetup setup) : encoder_(std::move(setup)) {}

    void add_picture(const media::PicturePlanes& planes) override { encoder_.add_picture(planes); }
    void hold_picture() override { encoder_.hold_picture(); }
    void finish() override { encoder_.finish(); }

private:
    media::ProgramEncoder encoder_;
};

class Ffmpeg final : public Codecs {
    std::unique_ptr<PictureDecoder> open_decoder(const room::VideoFormat& format) const override {
        return std::make_unique<Decoder>(format);
    }
    std::unique_ptr<FilmEncoder> open_encoder(media::ProgramEncoderSetup setup) const override {
        return std::make_unique<Encoder>(std::move(setup));
    }
    std::unique_ptr<FileInput> open_file(const room::RigSource& source, room::Intake& intake) const override {
        return std::make_unique<FilePlayer>(source, intake);
    }
    std::unique_ptr<room::Input> open_feeds(const room::Rig& rig, room::Intake& intake) const override {
        return receive_feeds(rig, intake);
    }
};

}  // namespace
}  // namespace fieldloom::clients::rig

const fieldloom::clients::rig::Codecs* fieldloom_codecs() {
    static const fieldloom::clients::rig::Ffmpeg ffmpeg;
    return &ffmpeg;
}
