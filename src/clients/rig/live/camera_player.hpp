#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/clients/rig/codecs.hpp"
#include "fieldloom/room/camera_stream.hpp"

namespace fieldloom::clients::rig {

/// Packed NV12, in BT.709 and limited range.
using Pixels = std::shared_ptr<const std::vector<std::uint8_t>>;

/// Finds one camera's picture for each moment among its packets in the window, and decodes no more than it must.
class CameraPlayer {
public:
    /// Moves on to the frame nearest to that room time. False if the camera has none near it.
    bool advance(const room::CameraStream& stream, double room_s);

    /// That frame's packet, until the stream next changes. Null after a false advance().
    const room::KeptPacket* packet() const { return wanted_; }
    /// That frame fitted to an even size, or the last that decoded. The same frame gives the same pointer. Null if
    /// there is none.
    Pixels picture(const room::CameraStream& stream, evidence::Extent size);

private:
    struct Fitted {
        evidence::Extent size;
        Pixels pixels;
    };

    void decode(const room::CameraStream& stream);
    void send(const room::CameraStream& stream, const room::KeptPacket& kept);

    const room::KeptPacket* wanted_ = nullptr;
    std::shared_ptr<const room::VideoFormat> format_;
    std::unique_ptr<PictureDecoder> decoder_;
    std::int64_t next_number_ = 0;  ///< Of the packet to send.
    bool awaits_key_ = true;
    bool has_warned_ = false;
    std::optional<std::int64_t> decoded_;  ///< The number of the decoder's picture.
    std::vector<Fitted> fitted_;           ///< Of that picture.
};

}  // namespace fieldloom::clients::rig
