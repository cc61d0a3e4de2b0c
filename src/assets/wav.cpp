#include "fieldloom/assets/wav.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>
#include <vector>

#include "fieldloom/core/descriptor.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/product.hpp"

namespace fieldloom::assets {
namespace {

[[noreturn]] void fail_to_write(const std::filesystem::path& path, const char* reason) {
    throw core::Failure(fmt::format("cannot write {}: {}", path.string(), reason));
}

/// libsndfile marks four channels as quadraphonic and six as 5.1 whenever it writes the header, and its only other
/// mark is for Furse-Malham B-format. AmbiX and a bank of microphones want a channel mask of 0.
void clear_channel_mask(int descriptor) {
    if (descriptor < 0) return;
    constexpr off_t mask_in_chunk = 28;
    std::string header(128, 0);
    const std::size_t chunk =
        pread(descriptor, header.data(), header.size(), 0) > 0 ? header.rfind("fmt ") : std::string::npos;
    const std::uint32_t none = 0;
    if (chunk != std::string::npos)
        std::ignore = pwrite(descriptor, &none, sizeof none, static_cast<off_t>(chunk) + mask_in_chunk);
}

/// libsndfile's error code.
int close_file(SNDFILE* file, int untagged) {
    const core::Descriptor kept(untagged < 0 ? -1 : fcntl(untagged, F_DUPFD_CLOEXEC, 0));
    const int error = sf_close(file);
    clear_channel_mask(kept.get());
    return error;
}

/// `flags` add to those of open(2), and `name` is what messages call the file.
std::unique_ptr<SNDFILE, SoundFileCloser> open_to_write(const std::filesystem::path& path, int flags,
                                                        const std::filesystem::path& name, const WavFormat& format) {
    const bool is_float = format.encoding == WavEncoding::float32;
    SF_INFO info{.samplerate = format.sample_rate,
                 .channels = format.channels,
                 .format = SF_FORMAT_RF64 | (is_float ? SF_FORMAT_FLOAT : SF_FORMAT_PCM_24)};
    const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0666);
    if (descriptor < 0) fail_to_write(name, std::strerror(errno));
    std::unique_ptr<SNDFILE, SoundFileCloser> file(sf_open_fd(descriptor, SFM_WRITE, &info, SF_TRUE),
                                                   {format.channels > 2 ? descriptor : -1});
    if (!file) fail_to_write(name, sf_strerror(nullptr));
    sf_command(file.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
    sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);

    SF_BROADCAST_INFO broadcast{};
    std::ranges::copy(std::string_view(core::product_name), broadcast.originator);
    broadcast.time_reference_low = static_cast<std::uint32_t>(format.time_reference);
    broadcast.time_reference_high = static_cast<std::uint32_t>(format.time_reference >> 32U);
    sf_command(file.get(), SFC_SET_BROADCAST_INFO, &broadcast, sizeof broadcast);
    return file;
}

}  // namespace

void SoundFileCloser::operator()(SNDFILE* file) const {
    close_file(file, untagged);
}

WavWriter::WavWriter(const std::filesystem::path& destination, const WavFormat& format)
    : output_(destination), file_(open_to_write(output_.partial_path(), 0, destination, format)) {}

void WavWriter::write(std::span<const float> interleaved) {
    if (sf_write_float(file_.get(), interleaved.data(), std::ssize(interleaved)) != std::ssize(interleaved)) {
        fail_to_write(output_.destination(), sf_strerror(file_.get()));
    }
}

void WavWriter::commit() {
    if (const int error = close_file(file_.release(), file_.get_deleter().untagged); error != 0)
        fail_to_write(output_.destination(), sf_error_number(error));
    output_.commit();
}

WavRecorder::WavRecorder(std::filesystem::path path, const WavFormat& format)
    : path_(std::move(path)), file_(open_to_write(path_, O_CREAT | O_EXCL, path_, format)) {}

void WavRecorder::write(std::int64_t first_frame, std::span<const float> interleaved) {
    // The first write lays the header out and leaves the file just after it, so it must come before any seek.
    if (first_frame > 0 && sf_seek(file_.get(), 0, SEEK_CUR) == 0) {
        SF_INFO info{};
        sf_command(file_.get(), SFC_GET_CURRENT_SF_INFO, &info, sizeof info);
        sf_writef_float(file_.get(), std::vector<float>(info.channels).data(), 1);
    }
    const bool fitted =
        sf_seek(file_.get(), first_frame, SEEK_SET) == first_frame &&
        sf_write_float(file_.get(), interleaved.data(), std::ssize(interleaved)) == std::ssize(interleaved);
    const std::string reason = fitted ? "" : std::strerror(errno);
    sf_command(file_.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
    clear_channel_mask(file_.get_deleter().untagged);
    if (!fitted) fail_to_write(path_, reason.c_str());
}

WavReader::WavReader(const std::filesystem::path& path) : path_(path) {
    core::size_of_input(path);
    SF_INFO info{};
    file_.reset(sf_open(path.c_str(), SFM_READ, &info));
    if (!file_) throw core::BadInput(fmt::format("cannot read {}: {}", path.string(), sf_strerror(nullptr)));
    sample_rate_ = info.samplerate;
    channels_ = info.channels;
    frames_ = info.frames;
}

void WavReader::read(std::int64_t first_frame, std::span<float> interleaved) {
    const std::int64_t wanted = std::ssize(interleaved) / channels_;
    const std::int64_t before = std::clamp<std::int64_t>(-first_frame, 0, wanted);
    const std::int64_t inside = std::clamp<std::int64_t>(frames_ - first_frame - before, 0, wanted - before);
    std::ranges::fill(interleaved.first(before * channels_), 0.0F);
    std::ranges::fill(interleaved.subspan((before + inside) * channels_), 0.0F);
    if (inside == 0) return;
    if (sf_seek(file_.get(), first_frame + before, SEEK_SET) < 0 ||
        sf_readf_float(file_.get(), &interleaved[before * channels_], inside) != inside) {
        throw core::Failure(fmt::format("cannot read {}: {}", path_.string(), sf_strerror(file_.get())));
    }
}

}  // namespace fieldloom::assets
