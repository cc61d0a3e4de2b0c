#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/room/camera_stream.hpp"

namespace fieldloom::room {

enum class StreamKind { sound };

/// Samples are interleaved floats with full scale at 1.
struct SampleDescriptor {
    int sample_rate = 48000;
    int channels = 1;
};

/// What is known of a device. It describes the samples and never alters them.
struct Calibration {
    std::string id;
    double drift_ppm = 0;      ///< Positive when the device runs fast.
    double uncertainty_s = 0;  ///< Of a block's room time.
    double confidence = 1;     ///< From 0 to 1.
    double gain = 1;           ///< Brings the amplitude of a loud band to 1.
    evidence::ConstraintKind kind = evidence::ConstraintKind::passive;
};

struct StreamDescriptor {
    std::string id;
    StreamKind kind = StreamKind::sound;
    SampleDescriptor samples;
    Calibration calibration;
};

enum class BlockStatus { present, gap };

/// When a block's first frame was taken.
struct Stamp {
    double device_time_s = 0;
    double room_time_s = 0;
    double arrival_s = 0;  ///< Of a live block: the host time at which it came.
};

struct Block {
    std::uint64_t sequence = 0;  ///< Counts the stream's blocks from 0, gaps included.
    BlockStatus status = BlockStatus::present;
    Stamp stamp;
    std::int64_t frames = 0;
    std::int64_t position = 0;  ///< How many frames the stream had stored before it.
};

/// The blocks that hold a stretch of time with no break.
struct Support {
    std::uint64_t first_sequence = 0;
    std::uint64_t last_sequence = 0;
    double device_time_s = 0;  ///< At the start of the stretch.
};

/// The last few seconds of one device. It allocates only when built.
class Stream {
public:
    Stream(StreamDescriptor descriptor, double length_s);

    const StreamDescriptor& descriptor() const { return descriptor_; }
    void recalibrate(const Calibration& calibration) { descriptor_.calibration = calibration; }

    /// Blocks must come in the order of their room times.
    void append(Stamp stamp, std::span<const float> interleaved);
    /// Reports that the device recorded nothing for `frames`.
    void append_gap(double room_time_s, std::int64_t frames);

    /// Empty if any of the stretch was not recorded, has not come yet or has been forgotten.
    std::optional<Support> support(double from_s, double to_s) const;
    /// Copies one channel from room time `from_s` on, with silence where the stream holds nothing.
    void read(int channel, double from_s, std::span<float> samples) const;

private:
    /// The part of a block that is still held, in frames after some room time.
    struct Held {
        std::int64_t start = 0;
        std::int64_t end = 0;
        std::int64_t position = 0;  ///< Of the frame at `start`.
    };

    const Block& block(std::uint64_t sequence) const { return blocks_[sequence % blocks_.size()]; }
    void add_block(BlockStatus status, Stamp stamp, std::int64_t frames);
    std::uint64_t sequence_at(double room_time_s) const;
    Held held(const Block& block, double origin_s) const;

    StreamDescriptor descriptor_;
    std::int64_t capacity_;       ///< In frames.
    std::vector<float> samples_;  ///< A ring for each channel, end to end.
    std::vector<Block> blocks_;   ///< A ring.
    std::int64_t stored_frames_ = 0;
    std::uint64_t next_sequence_ = 0;
};

/// The one owner of raw history. One thread at a time.
class Window {
public:
    static constexpr double usual_length_s = 5;

    explicit Window(double length_s = usual_length_s) : length_s_(length_s) {}

    /// Streams keep the order in which they were added. References to them last until the next is added.
    Stream& add_stream(StreamDescriptor descriptor) { return streams_.emplace_back(std::move(descriptor), length_s_); }

    std::span<Stream> streams() { return streams_; }
    std::span<const Stream> streams() const { return streams_; }

    CameraStream& add_camera(std::string id) { return cameras_.emplace_back(std::move(id), length_s_); }
    std::span<CameraStream> cameras() { return cameras_; }
    std::span<const CameraStream> cameras() const { return cameras_; }

private:
    double length_s_;
    std::vector<Stream> streams_;
    std::vector<CameraStream> cameras_;
};

}  // namespace fieldloom::room
