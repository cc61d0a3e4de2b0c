#include "fieldloom/clients/rig/live/obs_output.hpp"

namespace fieldloom::clients::rig {

std::vector<bus::Sound> sounds_of(const room::Track& track) {
    const auto channels = static_cast<std::uint32_t>(track.channels);
    if (track.kind == room::TrackKind::mix) return {{"mix", bus::SoundKind::mix, channels}};
    if (track.kind == room::TrackKind::bed) return {{"bed", bus::SoundKind::bed, channels}};
    if (track.kind != room::TrackKind::stem) return {};
    if (channels <= 2) return {{track.name, bus::SoundKind::stem, channels}};
    std::vector<bus::Sound> sounds;
    while (sounds.size() < channels) sounds.push_back({track.name + " " + std::to_string(sounds.size() + 1)});
    return sounds;
}

ObsOutput::ObsOutput(const std::string& bus, int sample_rate)
    : publisher_(device_, {bus, static_cast<std::uint32_t>(sample_rate)}) {}

void ObsOutput::add_track(const room::Track& track) {
    Route& route = routes_.at(track.index);
    const std::vector<bus::Sound> sounds = sounds_of(track);
    if (sounds.size() > 1) route.split_channels = sounds.size();
    for (const bus::Sound& sound : sounds) {
        if (const auto number = publisher_.add_sound(sound)) route.sounds.push_back(*number);
    }
}

void ObsOutput::take(const room::FinishedBlock& block) noexcept {
    std::array<float, room::block_frames> channel{};
    for (std::size_t track = 0; track < block.tracks.size(); ++track) {
        const Route& route = routes_[track];
        const std::span<const float> samples = block.tracks[track].interleaved;
        for (std::size_t part = 0; part < route.sounds.size(); ++part) {
            for (std::size_t i = 0; route.split_channels > 0 && i < channel.size(); ++i) {
                channel[i] = samples[i * route.split_channels + part];
            }
            publisher_.play(route.sounds[part], block.first_frame, route.split_channels > 0 ? channel : samples);
        }
    }
}

void ObsOutput::show(Program& program, double room_s) {
    publisher_.show(host::packed_nv12(program.picture()->data(), program.size()), room_s);
    for (std::size_t camera = 0; camera < program.cameras().size(); ++camera) {
        const std::string& name = program.cameras()[camera];
        if (camera == cameras_) {
            publisher_.add_camera(name);
            ++cameras_;
        }
        const Pixels pixels = publisher_.is_watched(camera) ? program.picture_of(name, program.size()) : nullptr;
        if (pixels) publisher_.show_camera(camera, host::packed_nv12(pixels->data(), program.size()), room_s);
    }
}

}  // namespace fieldloom::clients::rig
