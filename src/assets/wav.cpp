#include "fieldloom/assets/wav.hpp"

#include <fmt/core.h>
#include <sndfile.h>

#include <algorithm>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/product.hpp"

namespace fieldloom::assets {
namespace {

[[noreturn]] void fail_to_write(const core::OutputFile& output, const char* reason) {
    throw core::Failure(fmt::format("cannot write {}: {}", output.destination().string(), reason));
}

}  // namespace

void SoundFileCloser::operator()(SNDFILE* file) const {
    sf_close(file);
}

WavWriter::WavWriter(const std::filesystem::path& destination, const WavFormat& format) : output_(destination) {
    const bool is_float = format.encoding == WavEncoding::float32;
    SF_INFO info{.samplerate = format.sample_rate,
                 .channels = format.channels,
                 .format = SF_FORMAT_RF64 | (is_float ? SF_FORMAT_FLOAT : SF_FORMAT_PCM_24)};
    file_.reset(sf_open(output_.partial_path().c_str(), SFM_WRITE, &info));
    if (!file_) fail_to_write(output_, sf_strerror(nullptr));
    sf_command(file_.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
    sf_command(file_.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);

    SF_BROADCAST_INFO broadcast{};
    std::ranges::copy(std::string_view(core::product_name), broadcast.originator);
    broadcast.time_reference_low = static_cast<std::uint32_t>(format.time_reference);
    broadcast.time_reference_high = static_cast<std::uint32_t>(format.time_reference >> 32U);
    sf_command(file_.get(), SFC_SET_BROADCAST_INFO, &broadcast, sizeof broadcast);
}

void WavWriter::write(std::span<const float> interleaved) {
    if (sf_write_float(file_.get(), interleaved.data(), std::ssize(interleaved)) != std::ssize(interleaved)) {
        fail_to_write(output_, sf_strerror(file_.get()));
    }
}

void WavWriter::commit() {
    if (const int error = sf_close(file_.release()); error != 0) fail_to_write(output_, sf_error_number(error));
    output_.commit();
}

WavReader::WavReader(const std::filesystem::path& path) : path_(path) {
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
