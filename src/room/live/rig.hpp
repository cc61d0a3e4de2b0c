#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fieldloom/audio/live/modes.hpp"

namespace fieldloom::room {

constexpr std::size_t most_sources = 64;  ///< Those that join unannounced included.
constexpr int most_channels = 32;         ///< Of one source.
constexpr int lowest_sample_rate = 8000;
constexpr int highest_sample_rate = 192000;

constexpr bool source_may_have(int channels, int sample_rate) {
    return channels >= 1 && channels <= most_channels && sample_rate >= lowest_sample_rate &&
           sample_rate <= highest_sample_rate;
}
constexpr const char* what_a_source_may_have = "a source may have 32 at 8 to 192 kHz";

/// Metres in the room. Z is up.
using Position = std::array<double, 3>;

enum class SourceKind {
    microphone,  ///< A PipeWire source.
    loopback,    ///< What a PipeWire sink plays.
    camera,      ///< A V4L2 device, which has no sound.
    stream,      ///< An SRT or RTP feed.
    file,        ///< Played in real time.
    node,        ///< A device of a machine that runs `fieldloom node`.
    phone,
    simulated,
};

std::string_view name_of(SourceKind kind);

enum class FaultKind { unplug, mute, stall, rate, late, repeat, reorder };

/// Something that goes wrong with a simulated device, from `at_s` for `seconds`.
struct PlantedFault {
    FaultKind kind = FaultKind::unplug;
    double at_s = 0;
    double seconds = 1;
    int sample_rate = 44100;  ///< What `rate` changes to, for good.
};

/// The truth about a simulated device.
struct SimulatedDevice {
    bool sound = true;
    bool picture = false;
    bool remote = false;  ///< It hears a talker of its own and nothing of the room.
    int sample_rate = 48000;
    double start_s = 0;
    double drift_ppm = 0;  ///< Positive when it runs fast.
    double latency_s = 0;  ///< From sound or light to its timestamp. Nothing tells the room of it.
    double transit_s = 0;  ///< From the end of a block to its arrival, at the least.
    double jitter_s = 0;   ///< The most that a block takes longer.
    std::vector<PlantedFault> faults;
};

/// A [[source]] table.
struct RigSource {
    std::string name;  ///< Unique whatever the letter case, and fit for a file's name.
    SourceKind kind = SourceKind::microphone;
    std::string device;               ///< As `devices` prints it. Empty for the default one.
    std::string node;                 ///< The name of the machine that has the device, if it is a node's.
    std::string url;                  ///< Of a stream.
    std::filesystem::path file;       ///< Of a file, or the SDP file of a stream.
    double start_s = 0;               ///< When a file starts to play, from the start of the run.
    std::vector<int> channels;        ///< Those to keep, counted from 0. Empty for all. The engine picks them out.
    std::vector<Position> positions;  ///< Empty, or one for each kept channel. A camera has one.
    bool in_mix = true;
    bool always_open = false;     ///< Music or a game rather than a talker. The default for a loopback.
    double gain_db = 0;           ///< In the mix.
    bool separate = false;        ///< It takes part in separation.
    std::filesystem::path patch;  ///< A Faust file for its stem, if not empty.

    int width = 0;  ///< What to ask of a camera; 0 leaves it to the device.
    int height = 0;
    double fps = 0;
    bool camera = false;              ///< Ask a phone for its picture too. Of a node: its device is a camera.
    std::vector<std::string> shows;   ///< The sources whose talkers its picture shows.
    bool wide = false;                ///< Its picture shows everybody.
    bool record = false;              ///< Its picture also goes to a file of its own.
    std::optional<double> latency_s;  ///< From sound or light to its timestamps, if the user knows it.

    SimulatedDevice simulated;

    /// Whether it is on this side of any network.
    bool is_local() const;
    bool may_have_sound() const;
};

/// A [[loudspeaker]] table.
struct RigLoudspeaker {
    std::string name;
    std::string device;  ///< A PipeWire sink. Empty for the default one, and in a simulation.
    int channel = 0;     ///< From 0.
    std::optional<Position> position;
    double drift_ppm = 0;  ///< The truth about a simulated one.
    double latency_s = 0;
};

using audio::TimingMode;

struct RigTiming {
    TimingMode mode = TimingMode::passive;
    double call_level_db = -30;  ///< Of the calls as played, against full scale.
};

/// The [mix] table.
struct RigMix {
    double loudness_lufs = -16;
    bool correct = false;
    bool bed = false;
    std::optional<Position> listener;
    double facing_degrees = 0;
};

/// The [field] table.
struct RigField {
    bool enabled = false;
    double marker_m = 0.1;  ///< The side of a black square.
    double board_marker_m = 0.05;
    Position board_position{};                          ///< Of the board's middle, where it lies last.
    std::optional<std::pair<Position, Position>> room;  ///< The lowest and the highest corner.
    std::optional<Position> first_talker;
};

struct RigServer {
    bool enabled = false;  ///< The rig has a [server] table, a node or a phone.
    std::string listen = "127.0.0.1";
    int port = 8473;     ///< 0 takes any that is free.
    bool guests = true;  ///< Nodes and phones that hold the token may join without being in the rig.
};

struct RigProgram {
    int width = 1280;  ///< Both even.
    int height = 720;
    double fps = 30;
};

struct RigOutputs {
    bool pipewire = false;  ///< Stems appear as PipeWire sources. On by default where the rig uses PipeWire.
};

struct SimulatedTalker {
    Position position{};
};

/// The [simulation] table: the room that simulated sources are in.
struct RigSimulation {
    std::uint32_t seed = 1;
    std::vector<SimulatedTalker> talkers;  ///< They take turns. With none the room is silent.
    double turn_s = 4;
    double noise_db = -70;  ///< Each microphone's own, against full scale.
    double echo = 0.3;      ///< The strength of the first reflection, against the direct sound.
};

enum class Pace {
    real_time,
    fastest,  ///< On a simulated clock. Only for rigs of files and simulated sources.
};

/// What rig.toml says, with defaults filled in.
struct Rig {
    std::filesystem::path path;
    std::vector<RigSource> sources;
    std::vector<RigLoudspeaker> loudspeakers;
    /// The source whose clock is the room's. Never a node or a phone: with only those, it is this machine's.
    std::optional<std::size_t> reference;
    int sample_rate = 48000;  ///< Of every output.
    double window_s = 5;
    double delay_s = 0.03;    ///< From the moment of a sound to its leaving every output.
    std::string calibration;  ///< The id of a stored calibration. Empty for the rig's latest, if there is one.
    Pace pace = Pace::real_time;
    RigTiming timing;
    RigMix mix;
    RigField field;
    RigServer server;
    RigProgram program;
    RigOutputs outputs;
    RigSimulation simulation;

    /// Null if there is none.
    const RigSource* find(std::string_view name) const;
    /// Whether it needs no device and no network.
    bool is_self_contained() const;
    /// Whether the loudspeaker that calls, and all that may hear it, have positions.
    bool knows_call_flights() const;
};

/// Throws core::BadInput, naming the file and line, for whatever is wrong.
Rig read_rig(const std::filesystem::path& path);

/// Makes any text, such as what a phone calls itself, into a name that a source may have.
std::string to_source_name(std::string_view text);

}  // namespace fieldloom::room
