#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/evidence/observation.hpp"

namespace fieldloom::room {

struct CameraCalibration {
    std::string id;
    double drift_ppm = 0;      ///< Positive when the device runs fast.
    double uncertainty_s = 0;  ///< Of a frame's room time.
    double confidence = 1;     ///< From 0 to 1.
    evidence::Lens lens;
    evidence::ConstraintKind kind = evidence::ConstraintKind::passive;
};

struct CameraFrame {
    double device_time_s = 0;
    evidence::TimeRange room_time;  ///< From when it was taken, for as long as it stands.
    evidence::Extent size;
    /// Packed NV12. Null if the frame only witnesses the camera's cadence.
    std::shared_ptr<const std::vector<std::uint8_t>> pixels;
    std::uint64_t sequence = 0;  ///< The stream counts its frames from 0.
};

struct VideoFormat {
    std::string codec;         ///< FFmpeg's name for it, such as "h264", "mjpeg" or "rawvideo".
    std::string pixel_format;  ///< FFmpeg's name, such as "yuyv422". Only raw video needs it.
    int width = 0;
    int height = 0;
    std::vector<std::uint8_t> extradata;
    int rotation_degrees = 0;  ///< Clockwise, after any mirroring, to show it upright.
    bool mirrored = false;
};

/// One frame as a live camera sent it.
struct VideoPacket {
    std::shared_ptr<const VideoFormat> format;  ///< Another object restarts the decoder.
    std::vector<std::uint8_t> bytes;
    bool key = true;
    /// When it was taken. If the source has sound, on that sound's clock: its `device_frame` over its rate.
    double device_time_s = 0;
    std::uint32_t epoch = 0;  ///< Changes whenever that clock starts anew.
    std::uint64_t sequence = 0;
    double arrival_s = 0;              ///< Host time.
    std::optional<double> captured_s;  ///< The driver's timestamp in host time, if there is one.
};

struct KeptPacket {
    VideoPacket packet;
    double room_time_s = 0;
    std::int64_t number = 0;  ///< Counts the stream's packets with no break.
};

/// The last few seconds of one camera. Decoded pictures are large, so only the newest frame keeps its pixels, and
/// the others go on as witnesses. A live camera also keeps its packets.
class CameraStream {
public:
    CameraStream(std::string id, double length_s);

    const std::string& id() const { return id_; }
    const CameraCalibration& calibration() const { return calibration_; }
    void recalibrate(CameraCalibration calibration) { calibration_ = std::move(calibration); }

    /// Frames must come in the order of their room times. The newest one's pixels again only make it stand longer.
    void append(CameraFrame frame);

    /// The newest frame that stands at any moment of `time`. Null in a gap, and for a time that is forgotten.
    const CameraFrame* frame_during(evidence::TimeRange time) const;

    /// Raw video is as large as a decoded picture, so its bytes are kept only until shortly after `shown_s`.
    void keep(VideoPacket packet, double room_time_s, double shown_s);
    /// In the order of decoding.
    const std::deque<KeptPacket>& packets() const { return packets_; }

private:
    std::string id_;
    double length_s_;
    CameraCalibration calibration_;
    std::vector<CameraFrame> frames_;  ///< A ring.
    std::uint64_t next_sequence_ = 0;
    std::deque<KeptPacket> packets_;
};

}  // namespace fieldloom::room
