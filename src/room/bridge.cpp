#include "fieldloom/room/bridge.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::room {
namespace {

double half_span_s(const audio::SpectrumAnalyser& analyser, const Stream& stream) {
    return 0.5 * static_cast<double>(analyser.span()) / stream.descriptor().samples.sample_rate;
}

}  // namespace

Bridge::Bridge(const Window& window, const BridgeSetup& setup)
    : window_(window), setup_(setup), columns_(window.streams().size() * setup.scale.bands) {
    for (const Stream& stream : window.streams()) {
        const auto& analyser =
            analysers_.emplace_back(setup.scale, stream.descriptor().samples.sample_rate, setup.step_s);
        sensors_.emplace_back(stream.descriptor().id);
        samples_.resize(std::max(samples_.size(), analyser.span()));
        reach_s_ = std::max(reach_s_, half_span_s(analyser, stream));
    }
}

evidence::TimeRange Bridge::time_of(std::uint64_t step) const {
    const double from_s = setup_.origin_s + static_cast<double>(step) * setup_.step_s;
    return {from_s, from_s + setup_.step_s};
}

double Bridge::needs_until_s(std::uint64_t step) const {
    return time_of(step).from_s + setup_.step_s / 2 + reach_s_;
}

void Bridge::measure(std::size_t lane, evidence::TimeRange time, std::span<float> column) {
    const Stream& stream = window_.streams()[lane];
    const StreamDescriptor& descriptor = stream.descriptor();
    audio::SpectrumAnalyser& analyser = analysers_[lane];
    const std::span<float> samples = std::span(samples_).first(analyser.span());

    // Channels add as powers, so an inverted one cancels nothing.
    std::ranges::fill(column, 0.0F);
    for (int channel = 0; channel < descriptor.samples.channels; ++channel) {
        stream.read(channel, (time.from_s + time.to_s) / 2 - half_span_s(analyser, stream), samples);
        analyser.add_power(samples, column);
    }
    const auto gain = static_cast<float>(descriptor.calibration.gain / std::sqrt(descriptor.samples.channels));
    for (float& value : column) value = gain * std::sqrt(value);
}

void Bridge::map(std::uint64_t step, evidence::Frame& frame) {
    const evidence::TimeRange time = time_of(step);
    const auto lanes = static_cast<std::uint32_t>(analysers_.size());
    const auto bands = static_cast<std::uint32_t>(setup_.scale.bands);

    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        const Stream& stream = window_.streams()[lane];
        const std::span<float> column = std::span(columns_).subspan(std::size_t{lane} * bands, bands);
        const std::optional<Support> support = stream.support(time.from_s, time.to_s);
        if (!support) {
            std::ranges::fill(column, evidence::no_sample);
            continue;
        }
        measure(lane, time, column);
        const Calibration& calibration = stream.descriptor().calibration;
        frame.observations.push_back({.modality = evidence::Modality::sound,
                                      .sensor = stream.descriptor().id,
                                      .calibration = calibration.id,
                                      .resource = spectrum_key,
                                      .lane = lane,
                                      .room_time = time,
                                      .device_time_s = support->device_time_s,
                                      .uncertainty_s = calibration.uncertainty_s,
                                      .provenance = {support->first_sequence, support->last_sequence},
                                      .confidence = calibration.confidence});
        frame.constraints.push_back({.calibration = calibration.id,
                                     .sensor = stream.descriptor().id,
                                     .clock_offset_s = time.from_s - support->device_time_s,
                                     .drift_ppm = calibration.drift_ppm,
                                     .gain = calibration.gain,
                                     .kind = calibration.kind});
    }

    frame.resources.push_back({.key = spectrum_key,
                               .kind = evidence::ResourceKind::rolling_texture,
                               .format = evidence::Format::float32,
                               .extent = {bands, lanes, setup_.ages},
                               .valid = {time.from_s - setup_.step_s / 2, time.from_s + setup_.ages * setup_.step_s},
                               .version = step,
                               .payload = std::as_bytes(std::span(columns_))});
    frame.intents.push_back({.id = spectrum_key,
                             .resource = spectrum_key,
                             .sources = sensors_,
                             .domain = evidence::Domain::spectrum,
                             .axes = {{{"Hz", setup_.scale.lowest_hz, setup_.scale.highest_hz},
                                       {"lane", 0, lanes - 1.0},
                                       {"s", 0, (setup_.ages - 1) * setup_.step_s}}}});
}

}  // namespace fieldloom::room
