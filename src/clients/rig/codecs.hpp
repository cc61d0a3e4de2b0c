#pragma once

#include <memory>
#include <optional>
#include <span>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/media/program_encoder.hpp"
#include "fieldloom/room/live/intake.hpp"

// All that the live room asks of FFmpeg. It sits in a module, which is loaded at the first call of codecs().
namespace fieldloom::clients::rig {

/// As media::PacketDecoder.
class PictureDecoder {
public:
    struct Picture {
        std::int64_t number = 0;
        int width = 0;
        int height = 0;
    };

    virtual ~PictureDecoder() = default;
    virtual void restart() = 0;
    virtual void send(std::span<const std::uint8_t> bytes, std::int64_t number) = 0;
    virtual std::optional<Picture> next() = 0;
    virtual void fit(int width, int height, std::span<std::uint8_t> nv12) = 0;
};

/// As media::ProgramEncoder.
class FilmEncoder {
public:
    virtual ~FilmEncoder() = default;
    virtual void add_picture(const media::PicturePlanes& planes) = 0;
    virtual void hold_picture() = 0;
    virtual void finish() = 0;
};

/// Plays a source's file as a device would deliver it.
class FileInput : public room::PacedInput {
public:
    /// The host time at which the run begins. Give it before the first advance.
    virtual void start(double host_s) = 0;
};

/// Any thread may call. Sources and intakes must outlive what they are given to.
class Codecs {
public:
    virtual ~Codecs() = default;

    /// Throws core::Failure if FFmpeg cannot decode the format.
    virtual std::unique_ptr<PictureDecoder> open_decoder(const room::VideoFormat& format) const = 0;
    virtual std::unique_ptr<FilmEncoder> open_encoder(media::ProgramEncoderSetup setup) const = 0;
    /// Throws core::BadInput if the file is not media.
    virtual std::unique_ptr<FileInput> open_file(const room::RigSource& source, room::Intake& intake) const = 0;
    /// The rig's SRT and RTP feeds. Throws core::BadInput for an address that cannot be used.
    virtual std::unique_ptr<room::Input> open_feeds(const room::Rig& rig, room::Intake& intake) const = 0;
};

/// The first call takes a tenth of a second or more, so make it before time counts.
const Codecs& codecs();

}  // namespace fieldloom::clients::rig

/// The module's entry point.
extern "C" [[gnu::visibility("default")]] const fieldloom::clients::rig::Codecs* fieldloom_codecs();
