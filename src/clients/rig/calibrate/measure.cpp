#include "fieldloom/clients/rig/calibrate/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fieldloom/audio/live/sweep.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::Rig;
using room::RigSource;
using room::SourceKind;

/// How long after its timestamp a sound may still come: a wireless loudspeaker, and then a network.
constexpr double local_wait_s = 1;
constexpr double network_wait_s = 3;
constexpr float full_scale = 0.985F;

/// Clicks at the cue's flashes, which fall evenly over the phases of any frame rate.
std::vector<float> simulate_clicks(int sample_rate, Cue& cue) {
    std::vector<float> sound(static_cast<std::size_t>((cue.seconds - 1) * sample_rate));
    for (int i = 1; i < cue.seconds - 2; ++i) {
        cue.flashes_s.push_back(i + 0.3 * std::fmod(i * std::numbers::phi, 1));
        const long first = std::lround(cue.flashes_s.back() * sample_rate);
        for (int k = 0; k < sample_rate / 200; ++k) {
            const double ms = 1e3 * k / sample_rate;
            sound[first + k] = static_cast<float>(0.5 * std::exp(-ms) * std::sin(2 * std::numbers::pi * 3 * ms));
        }
    }
    return sound;
}

}  // namespace

void measure_paths(Studio& studio, const Rig& rig, double level_db, Findings& findings) {
    const audio::Sweeps sweeps(rig.sample_rate, level_db);
    const double wait_s = std::ranges::all_of(rig.sources, &RigSource::is_local) ? local_wait_s : network_wait_s;
    std::vector<audio::PathCalibration>& paths = findings.calibration.paths;
    for (std::size_t index = 0; index < rig.loudspeakers.size(); ++index) {
        const std::string& loudspeaker = rig.loudspeakers[index].name;
        core::log(core::Severity::note,
                  fmt::format("playing sweeps through {}; please keep quiet and still", loudspeaker));
        const Take take = studio.record({"sweeping", audio::Sweeps::count + wait_s, index, sweeps.samples});
        for (const RigSource& source : rig.sources) {
            if (!take.sounds.contains(source.name)) continue;
            const SoundTake& sound = take.sounds.at(source.name);
            for (int channel = 0; channel < std::ssize(sound.channels); ++channel) {
                const std::vector<float>& samples = sound.channels[channel];
                auto path = audio::measure_path(sweeps, samples, sound.sample_rate);
                if (!path) continue;
                if (std::ranges::any_of(samples, [](float sample) { return std::abs(sample) > full_scale; })) {
                    findings.troubles.push_back(
                        fmt::format("{} clipped under {}; lower --level or its gain", source.name, loudspeaker));
                }
                findings.impulses.push_back({paths.size(), rig.sample_rate, std::move(path->impulse)});
                paths.push_back({loudspeaker, source.name, channel,
                                 sound.stamps.room_time_s(path->heard_s) - take.played->room_time_s(path->played_s),
                                 std::hypot(path->sigma_s, sound.stamps.uncertainty_s, take.played->uncertainty_s),
                                 path->drift_ppm, path->inverted, std::move(path->response),
                                 std::move(path->usable_bands)});
            }
        }
    }
    const std::vector<std::string> cameras = studio.cameras();
    for (const RigSource& source : rig.sources) {
        const bool need_not_hear = source.kind == SourceKind::file || source.kind == SourceKind::loopback ||
                                   !source.may_have_sound() ||
                                   (source.kind == SourceKind::stream && std::ranges::count(cameras, source.name) > 0);
        if (need_not_hear || findings.calibration.path_to(source.name) != nullptr) continue;
        findings.troubles.push_back(fmt::format(
            "{} heard no sweep; if it is in this room, check that it is on, or raise --level", source.name));
    }
}

void measure_cameras(Studio& studio, const Rig& rig, double seconds, Findings& findings) {
    const std::vector<std::string> cameras = studio.cameras();
    for (const RigSource& source : rig.sources) {
        if (!source.may_have_sound() && std::ranges::count(cameras, source.name) == 0) {
            findings.troubles.push_back(source.name + " sent no picture");
        }
    }
    if (cameras.empty()) return;
    if (!rig.reference) {
        findings.troubles.emplace_back("cameras are measured against the reference microphone, and the rig has none");
        return;
    }
    const RigSource& reference = rig.sources[*rig.reference];
    Cue cue{.label = "watching", .seconds = seconds, .watches = true};
    std::vector<float> clicks;
    if (reference.kind == SourceKind::simulated && !rig.loudspeakers.empty()) {
        cue.loudspeaker = 0;
        cue.sound = clicks = simulate_clicks(rig.sample_rate, cue);
    } else {
        core::log(core::Severity::note, fmt::format("for {:g} s, keep switching a lamp or torch with a clicking switch "
                                                    "on and off, near {}, so that it lights what every camera sees",
                                                    seconds, reference.name));
    }
    Take take = studio.record(cue);

    std::vector<double> clicks_s;
    if (const auto sound = take.sounds.find(reference.name); sound != take.sounds.end()) {
        clicks_s = audio::find_clicks(sound->second.channels.front(), sound->second.sample_rate);
        for (double& click_s : clicks_s) click_s = sound->second.stamps.room_time_s(click_s);
    }
    for (const std::string& camera : cameras) {
        const auto found = audio::measure_flash_latency(take.glimpses[camera], clicks_s);
        if (!found) {
            findings.troubles.push_back(
                fmt::format("{} saw fewer than three flashes that go with the {} clicks that {} heard", camera,
                            clicks_s.size(), reference.name));
            continue;
        }
        Findings::Flashes& flashes =
            findings.flashes.emplace_back(Findings::Flashes{findings.calibration.cameras.size()});
        for (const double click_s : found->clicks_s) {
            for (audio::Glimpse& glimpse : flashes.glimpses.emplace_back(take.glimpses[camera]))
                glimpse.time_s -= click_s;
        }
        findings.calibration.cameras.push_back(
            {camera, found->latency_s, found->sigma_s, static_cast<int>(found->clicks_s.size())});
    }
}

}  // namespace fieldloom::clients::rig
