#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "fieldloom/core/output_file.hpp"

struct sf_private_tag;

namespace fieldloom::assets {

enum class WavEncoding {
    float32,  ///< Keeps peaks above full scale and the lowest levels, and costs no conversion.
    pcm24,    ///< For a finished signal; anything above full scale is clipped.
};

struct WavFormat {
    int sample_rate = 48000;
    int channels = 1;
    WavEncoding encoding = WavEncoding::float32;
    std::uint64_t time_reference = 0;  ///< Broadcast WAV time of frame 0, in frames since midnight.
};

struct SoundFileCloser {
    int untagged = -1;  ///< The descriptor of a file whose channels stand for no loudspeakers.

    void operator()(sf_private_tag* file) const;
};

/// Streams a Broadcast WAV file, which becomes RF64 past 4 GB. Nothing has the final name before commit().
class WavWriter {
public:
    WavWriter(const std::filesystem::path& destination, const WavFormat& format);

    /// Each call is one system call, so give thousands of frames at a time.
    void write(std::span<const float> interleaved);
    void commit();

private:
    core::OutputFile output_;
    std::unique_ptr<sf_private_tag, SoundFileCloser> file_;
};

/// The same file for a recording: it has its final name from the start, and is whole after every call.
class WavRecorder {
public:
    /// Throws core::Failure if anything has that name already.
    WavRecorder(std::filesystem::path path, const WavFormat& format);

    /// `first_frame` must not be before the end of the last call. What is skipped is silence, which takes no time
    /// to write. After a failure the file keeps all that fitted.
    void write(std::int64_t first_frame, std::span<const float> interleaved);

private:
    std::filesystem::path path_;
    std::unique_ptr<sf_private_tag, SoundFileCloser> file_;
};

/// Reads a WAV or RF64 file at any position. One thread at a time.
class WavReader {
public:
    explicit WavReader(const std::filesystem::path& path);

    int sample_rate() const { return sample_rate_; }
    int channels() const { return channels_; }
    std::int64_t frames() const { return frames_; }

    /// Fills the span from `first_frame` on, with silence before the file's start and after its end.
    void read(std::int64_t first_frame, std::span<float> interleaved);

private:
    std::filesystem::path path_;
    std::unique_ptr<sf_private_tag, SoundFileCloser> file_;
    int sample_rate_ = 0;
    int channels_ = 0;
    std::int64_t frames_ = 0;
};

}  // namespace fieldloom::assets
