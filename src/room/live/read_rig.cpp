#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/dsp/setup.hpp"
#include "fieldloom/core/space/read_box.hpp"
#include "fieldloom/core/toml/table.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::room {
namespace {

using core::TomlTable;
using core::Words;

constexpr std::size_t most_loudspeakers = 8;
constexpr std::size_t most_talkers = 16;
constexpr core::NumberRange metres{-1000, 1000};
constexpr core::NumberRange sample_rates{lowest_sample_rate, highest_sample_rate};
constexpr core::NumberRange moments{0, 1e6};
constexpr core::NumberRange drifts{-1000, 1000};
constexpr core::NumberRange lags_ms{0, 4000};

// The output delay that each kind of rig needs, unless it names one.
constexpr double local_delay_s = 0.03;
constexpr double camera_delay_s = 0.2;
constexpr double network_delay_s = 0.5;
constexpr double separation_delay_s = 0.06;

Position position_of(const std::vector<double>& numbers) {
    return {numbers[0], numbers[1], numbers[2]};
}

std::optional<Position> read_position(const TomlTable& table, std::string_view key) {
    if (!table.has(key)) return std::nullopt;
    return position_of(table.numbers(key, 3, 3, metres));
}

double read_ms(const TomlTable& table, std::string_view key) {
    return table.number(key, 0, lags_ms) / 1000;
}

void read_size(const TomlTable& table, int& width, int& height) {
    if (!table.has("size")) return;
    const std::vector<double> size = table.numbers("size", 2, 2, {16, 8192});
    if (std::fmod(size[0], 2) != 0 || std::fmod(size[1], 2) != 0) table.refuse("size", "'size' must be even numbers");
    width = static_cast<int>(size[0]);
    height = static_cast<int>(size[1]);
}

std::string read_name(const TomlTable& table) {
    std::string name = table.text("name");
    if (name != to_source_name(name)) {
        table.refuse("name",
                     fmt::format("'{}' cannot name a file of the recording; '{}' can", name, to_source_name(name)));
    }
    return name;
}

SourceKind read_kind(const TomlTable& table) {
    if (!table.has("kind") && table.has("file")) table.refuse("file", R"(to play a file, add kind = "file")");
    if (!table.has("kind") && table.has("url")) table.refuse("url", R"(to receive a feed, add kind = "stream")");
    Words names;
    for (int kind = 0; kind <= static_cast<int>(SourceKind::simulated); ++kind)
        names.push_back(name_of(static_cast<SourceKind>(kind)));
    return static_cast<SourceKind>(table.choice("kind", names, 0));
}

Words keys_of(SourceKind kind) {
    Words keys{"name", "kind", "position", "latency_ms"};
    const auto add = [&](const Words& more) { keys.insert(keys.end(), more.begin(), more.end()); };
    if (kind != SourceKind::camera) {
        add({"channel", "channels", "positions", "in_mix", "always_open", "gain_db", "separate", "patch"});
    }
    if (kind != SourceKind::microphone && kind != SourceKind::loopback) add({"shows", "wide", "record"});
    switch (kind) {
        case SourceKind::microphone:
        case SourceKind::loopback:
            add({"device"});
            break;
        case SourceKind::camera:
            add({"device", "size", "fps"});
            break;
        case SourceKind::stream:
            add({"url", "file"});
            break;
        case SourceKind::file:
            add({"file", "start_s"});
            break;
        case SourceKind::node:
            add({"node", "device", "camera", "size", "fps"});
            break;
        case SourceKind::phone:
            add({"camera", "size", "fps"});
            break;
        case SourceKind::simulated:
            add({"truth", "fault", "size", "fps"});
            break;
    }
    return keys;
}

SimulatedDevice read_simulated(const TomlTable& source) {
    const TomlTable truth = source.table("truth");
    truth.allow_only(
        {"sound", "picture", "remote", "sample_rate", "start_s", "drift_ppm", "latency_ms", "transit_ms", "jitter_ms"});
    SimulatedDevice device{.sound = truth.boolean("sound", true),
                           .picture = truth.boolean("picture", false),
                           .remote = truth.boolean("remote", false),
                           .sample_rate = static_cast<int>(truth.count("sample_rate", 48000, sample_rates)),
                           .start_s = truth.number("start_s", 0, moments),
                           .drift_ppm = truth.number("drift_ppm", 0, drifts),
                           .latency_s = read_ms(truth, "latency_ms"),
                           .transit_s = read_ms(truth, "transit_ms"),
                           .jitter_s = read_ms(truth, "jitter_ms")};
    if (!device.sound && !device.picture) truth.refuse("sound", "a source without sound needs 'picture = true'");
    for (const TomlTable& fault : source.tables("fault")) {
        fault.allow_only({"kind", "at_s", "seconds", "sample_rate"});
        const Words kinds{"unplug", "mute", "stall", "rate", "late", "repeat", "reorder"};
        device.faults.push_back({static_cast<FaultKind>(fault.choice("kind", kinds)), fault.number("at_s", {}, moments),
                                 fault.number("seconds", 1, {0, 600}),
                                 static_cast<int>(fault.count("sample_rate", 44100, sample_rates))});
    }
    return device;
}

/// From 0, though the rig counts from 1.
int to_channel(const TomlTable& table, std::string_view key, double number) {
    if (number < 1) table.refuse(key, "a rig counts channels from 1, so the first is 1 (an array file counts from 0)");
    if (number > most_channels || number != std::floor(number))
        table.refuse(key, fmt::format("a channel is a whole number from 1 to {}", most_channels));
    return static_cast<int>(number) - 1;
}

void read_channels(const TomlTable& table, RigSource& source) {
    if (table.has("channel") && table.has("channels"))
        table.refuse("channels", "give 'channel' or 'channels', not both");
    if (table.has("channel")) source.channels = {to_channel(table, "channel", table.number("channel"))};
    if (table.has("channels")) {
        for (const double channel : table.numbers("channels", 1, most_channels)) {
            source.channels.push_back(to_channel(table, "channels", channel));
        }
    }
    if (const auto position = read_position(table, "position")) {
        source.positions.assign(std::max<std::size_t>(source.channels.size(), 1), *position);
    }
    if (!table.has("positions")) return;
    if (table.has("position")) table.refuse("positions", "give 'position' or 'positions', not both");
    for (const auto& row : table.rows("positions", 3, 3, metres)) source.positions.push_back(position_of(row));
    if (source.channels.empty() && source.positions.size() <= most_channels) {
        for (int channel = 0; channel < std::ssize(source.positions); ++channel) source.channels.push_back(channel);
    }
    if (source.positions.size() != source.channels.size()) {
        table.refuse("positions", "'positions' needs one position for each of 'channels'");
    }
}

std::filesystem::path read_existing(const TomlTable& table, std::string_view key) {
    std::filesystem::path path = table.path(key);
    if (std::error_code error; !exists(path, error)) table.refuse(key, fmt::format("there is no {}", path.string()));
    return path;
}

RigSource read_source(const TomlTable& table, bool separate) {
    RigSource source;
    source.kind = read_kind(table);
    table.allow_only(keys_of(source.kind));
    source.name = read_name(table);
    source.device = table.text("device", "");
    source.node = table.text("node", "");
    if (table.has("url") && table.has("file")) table.refuse("url", "give 'url' or 'file', not both");
    if (source.kind == SourceKind::file || table.has("file")) source.file = read_existing(table, "file");
    if (source.kind == SourceKind::stream && source.file.empty()) {
        source.url = table.text("url");
        if (!source.url.starts_with("srt://") && !source.url.starts_with("rtp://")) {
            table.refuse("url", "'url' must begin with srt:// or rtp://; give an SDP file as 'file'");
        }
    }
    source.start_s = table.number("start_s", 0, {-moments.highest, moments.highest});
    read_channels(table, source);
    source.in_mix = table.boolean("in_mix", true);
    source.always_open = table.boolean("always_open", source.kind == SourceKind::loopback);
    source.gain_db = table.number("gain_db", 0, {-60, 24});
    if (table.has("patch")) source.patch = read_existing(table, "patch");

    read_size(table, source.width, source.height);
    source.fps = table.number("fps", 0, {1, 240});
    source.camera = table.boolean("camera", false);
    if (table.has("shows"))
        source.shows = table.has_list("shows") ? table.texts("shows") : std::vector{table.text("shows")};
    source.wide = table.boolean("wide", false);
    source.record = table.boolean("record", false);
    if (table.has("latency_ms")) source.latency_s = read_ms(table, "latency_ms");
    if (source.kind == SourceKind::simulated) source.simulated = read_simulated(table);
    source.separate = source.may_have_sound() && table.boolean("separate", separate && !source.always_open);
    return source;
}

const RigSource& named_source(const Rig& rig, const TomlTable& table, std::string_view key, std::string_view name) {
    if (const RigSource* source = rig.find(name)) return *source;
    Words names;
    for (const RigSource& source : rig.sources) names.emplace_back(source.name);
    table.refuse(key,
                 fmt::format("no source is named '{}'; did you mean '{}'?", name, core::nearest_word(name, names)));
}

void read_sources(const TomlTable& top, Rig& rig) {
    const std::vector<TomlTable> tables = top.tables("source");
    if (tables.empty()) top.refuse("source", "the rig has no [[source]]; 'fieldloom devices' lists what there is");
    if (tables.size() > most_sources) top.refuse("source", fmt::format("a rig has at most {} sources", most_sources));
    for (const TomlTable& table : tables) {
        RigSource source = read_source(table, top.table("mix").boolean("separate", false));
        if (rig.find(source.name) != nullptr)
            table.refuse("name", fmt::format("two sources are named '{}'", source.name));
        rig.sources.push_back(std::move(source));
    }
    for (std::size_t index = 0; index < tables.size(); ++index) {
        for (std::string& shown : rig.sources[index].shows)
            shown = named_source(rig, tables[index], "shows", shown).name;
    }
}

std::optional<std::size_t> read_reference(const TomlTable& top, const Rig& rig) {
    const auto may_be_clock = [](const RigSource& source) {
        return source.may_have_sound() && source.kind != SourceKind::node && source.kind != SourceKind::phone;
    };
    if (top.has("reference")) {
        const RigSource& source = named_source(rig, top, "reference", top.text("reference"));
        if (!may_be_clock(source)) {
            top.refuse("reference", "the reference must have sound, and cannot be a node or a phone");
        }
        return &source - rig.sources.data();
    }
    const auto rank = [&](const RigSource& source) {
        return std::tuple(!may_be_clock(source), !source.is_local(), source.kind == SourceKind::loopback);
    };
    const auto best = std::ranges::min_element(rig.sources, {}, rank);
    return may_be_clock(*best) ? std::optional<std::size_t>(best - rig.sources.begin()) : std::nullopt;
}

void read_loudspeakers(const TomlTable& top, Rig& rig) {
    for (const TomlTable& table : top.tables("loudspeaker")) {
        table.allow_only({"name", "device", "channel", "position", "truth"});
        const TomlTable truth = table.table("truth");
        truth.allow_only({"drift_ppm", "latency_ms"});
        const std::string name = read_name(table);
        if (std::ranges::count(rig.loudspeakers, name, &RigLoudspeaker::name) > 0) {
            table.refuse("name", fmt::format("two loudspeakers are named '{}'", name));
        }
        if (rig.loudspeakers.size() == most_loudspeakers) {
            table.refuse("name", fmt::format("a rig has at most {} loudspeakers", most_loudspeakers));
        }
        rig.loudspeakers.push_back({.name = name,
                                    .device = table.text("device", ""),
                                    .channel = to_channel(table, "channel", table.number("channel", 1)),
                                    .position = read_position(table, "position"),
                                    .drift_ppm = truth.number("drift_ppm", 0, drifts),
                                    .latency_s = read_ms(truth, "latency_ms")});
    }
}

RigTiming read_timing(const TomlTable& table, const Rig& rig) {
    table.allow_only({"mode", "call_level_db"});
    const core::Words modes(audio::timing_mode_names.begin(), audio::timing_mode_names.end());
    const RigTiming timing{static_cast<TimingMode>(table.choice("mode", modes, 0)),
                           table.number("call_level_db", RigTiming{}.call_level_db, {-80, -6})};
    if (timing.mode != TimingMode::passive && rig.loudspeakers.empty()) {
        table.refuse("mode", "calls need a [[loudspeaker]] to play them");
    }
    return timing;
}

RigMix read_mix(const TomlTable& table) {
    table.allow_only({"loudness_lufs", "separate", "correct", "bed", "listener", "facing_degrees"});
    return {.loudness_lufs = table.number("loudness_lufs", RigMix{}.loudness_lufs,
                                          {audio::dsp::lowest_loudness_lufs, audio::dsp::highest_loudness_lufs}),
            .correct = table.boolean("correct", false),
            .bed = table.boolean("bed", false),
            .listener = read_position(table, "listener"),
            .facing_degrees = table.number("facing_degrees", 0, {-360, 360})};
}

RigField read_field(const TomlTable& table) {
    table.allow_only({"marker_size", "board_marker_size", "board_position", "room", "first_talker"});
    RigField field{.enabled = true, .first_talker = read_position(table, "first_talker")};
    field.marker_m = table.number("marker_size", field.marker_m, {0.005, 2});
    field.board_marker_m = table.number("board_marker_size", field.board_marker_m, {0.005, 2});
    field.board_position = read_position(table, "board_position").value_or(Position{});
    if (!table.has("room")) return field;
    const core::Box room = core::read_box(table, "room");
    field.room = {{room.low.x, room.low.y, room.low.z}, {room.high.x, room.high.y, room.high.z}};
    return field;
}

bool has_any(const Rig& rig, std::initializer_list<SourceKind> kinds) {
    return std::ranges::any_of(rig.sources,
                               [&](const auto& source) { return std::ranges::count(kinds, source.kind) > 0; });
}

RigServer read_server(const TomlTable& top, const Rig& rig) {
    const TomlTable table = top.table("server");
    table.allow_only({"listen", "port", "guests"});
    const RigServer usual;
    return {.enabled = top.has("server") || has_any(rig, {SourceKind::node, SourceKind::phone}),
            .listen = table.text("listen", usual.listen),
            .port = static_cast<int>(table.count("port", usual.port, {0, 65535})),
            .guests = table.boolean("guests", usual.guests)};
}

RigProgram read_program(const TomlTable& table) {
    table.allow_only({"size", "fps"});
    RigProgram program;
    read_size(table, program.width, program.height);
    program.fps = table.number("fps", program.fps, {1, 240});
    return program;
}

RigSimulation read_simulation(const TomlTable& table) {
    table.allow_only({"seed", "talkers", "turn_s", "noise_db", "echo"});
    const RigSimulation usual;
    RigSimulation simulation{.seed = table.count("seed", usual.seed),
                             .turn_s = table.number("turn_s", usual.turn_s, {0.5, moments.highest}),
                             .noise_db = table.number("noise_db", usual.noise_db, {-140, 0}),
                             .echo = table.number("echo", usual.echo, {0, 4})};
    if (!table.has("talkers")) return simulation;
    for (const auto& row : table.rows("talkers", 3, 3, metres)) simulation.talkers.push_back({position_of(row)});
    if (simulation.talkers.size() > most_talkers) {
        table.refuse("talkers", fmt::format("a simulation has at most {} talkers", most_talkers));
    }
    return simulation;
}

double usual_delay_s(const Rig& rig) {
    const bool admits_guests = rig.server.enabled && rig.server.guests && rig.server.listen != RigServer{}.listen;
    double delay_s = admits_guests ? network_delay_s : local_delay_s;
    for (const RigSource& source : rig.sources) {
        const bool is_slow =
            source.kind == SourceKind::camera || source.kind == SourceKind::file || source.simulated.picture;
        if (is_slow) delay_s = std::max(delay_s, camera_delay_s);
        if (!source.is_local()) delay_s = network_delay_s;
    }
    return delay_s + (std::ranges::any_of(rig.sources, &RigSource::separate) ? separation_delay_s : 0);
}

}  // namespace

Rig read_rig(const std::filesystem::path& path) {
    const TomlTable top =
        TomlTable::read(path, {"reference", "sample_rate", "window_s", "delay_ms", "calibration", "pace", "source",
                               "loudspeaker", "timing", "mix", "field", "server", "program", "outputs", "simulation"});
    Rig rig{.path = path};
    rig.mix = read_mix(top.table("mix"));
    if (top.has("field")) rig.field = read_field(top.table("field"));
    read_sources(top, rig);
    read_loudspeakers(top, rig);
    rig.reference = read_reference(top, rig);
    rig.sample_rate = static_cast<int>(top.count("sample_rate", rig.sample_rate, {16000, 96000}));
    rig.window_s = top.number("window_s", rig.window_s, {1, 60});
    rig.calibration = top.text("calibration", "");
    rig.timing = read_timing(top.table("timing"), rig);
    rig.server = read_server(top, rig);
    rig.program = read_program(top.table("program"));
    rig.simulation = read_simulation(top.table("simulation"));

    rig.delay_s = top.number("delay_ms", 1000 * usual_delay_s(rig), {15, 10000}) / 1000;
    if (rig.delay_s >= rig.window_s) top.refuse("delay_ms", "'delay_ms' must be shorter than 'window_s'");
    rig.pace = static_cast<Pace>(top.choice("pace", {"real-time", "fastest"}, 0));
    if (rig.pace == Pace::fastest && !rig.is_self_contained()) {
        top.refuse("pace", "only files and simulated sources, with no [server], can run faster than real time");
    }
    const TomlTable outputs = top.table("outputs");
    outputs.allow_only({"pipewire"});
    rig.outputs.pipewire = outputs.boolean("pipewire", has_any(rig, {SourceKind::microphone, SourceKind::loopback}));
    return rig;
}

}  // namespace fieldloom::room
