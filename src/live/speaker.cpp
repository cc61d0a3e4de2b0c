#include "fieldloom/live/speaker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {
namespace {

constexpr float fade_a_sample = 1.0F / 960;

}  // namespace

Speaker::Speaker(const std::string& name, bool audible, const std::filesystem::path& file) {
    if (!file.empty()) file_.emplace(file, assets::WavFormat{.sample_rate = sdk::sample_rate, .channels = 2});
    try {
        if (audible) playback_.emplace(name, sdk::sample_rate);
    } catch (const core::Failure& problem) {
        core::log(core::Severity::note, fmt::format("{}, so there is no sound", problem.what()));
    }
}

void Speaker::play(std::span<const float> stereo, bool muted) {
    samples_.resize(stereo.size());
    std::ranges::transform(stereo, samples_.begin(),
                           [](float sample) { return std::isfinite(sample) ? std::clamp(sample, -1.0F, 1.0F) : 0; });
    if (file_) file_->write(samples_);
    if (!playback_) return;
    for (float& sample : samples_) {
        gain_ = std::clamp(gain_ + (muted ? -fade_a_sample : fade_a_sample), 0.0F, 1.0F);
        sample *= gain_;
    }
    playback_->play(samples_);
}

void Speaker::finish() {
    if (file_) file_->commit();
}

}  // namespace fieldloom::live
