// The module's entry point: `fieldloom locate`.
#include <fmt/format.h>

#include <array>
#include <utility>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/audio/locate/census.hpp"
#include "fieldloom/clients/locate/array_file.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::locate {
namespace {

namespace fs = std::filesystem;

constexpr int most_sources = 16;
constexpr int highest_rate = 384'000;

struct Options {
    fs::path recording;
    fs::path array;
    fs::path out;
    std::optional<std::size_t> sources;
    bool summary = false;
};

std::optional<Options> parse(int argc, char** argv) {
    Options options;
    const auto words = core::parse_command_line(
        {"Say where the sound in an array's recording came from, over time.",
         "FILE --array ARRAY.toml",
         1,
         1,
         {{"array", "ARRAY.toml", "Where each channel's microphone is", [&](auto& v) { options.array = v.text; }},
          {"out", "F.csv", "Write the table here (default: standard output)",
           [&](auto& v) { options.out = v.text == "-" ? "" : v.text; }, 'o'},
          {"sources", "N", "Give the N strongest sources (default: all that stand out)",
           [&](auto& v) { options.sources = v.whole_number(1, most_sources); }},
          {"summary", "", "One row for each source", [&](auto&) { options.summary = true; }}}},
        argc, argv);
    if (!words) return std::nullopt;
    options.recording = words->front();
    if (options.array.empty()) throw core::BadInput("locate needs --array ARRAY.toml, with the microphones' positions");
    if (!options.out.empty()) core::check_output(options.out, std::array{options.recording, options.array});
    return options;
}

void check_fit(const Options& options, const ArrayFile& file, const assets::WavReader& recording) {
    const int highest = std::ranges::max(file.channels);
    if (highest >= recording.channels()) {
        throw core::BadInput(fmt::format(
            "{} has {} channel{}, but {} has {} microphones and uses channel {}; channels count from 0. Record all the "
            "microphones into one file, or list only those that it has",
            options.recording.string(), recording.channels(), recording.channels() == 1 ? "" : "s",
            options.array.string(), file.channels.size(), highest));
    }
    if (std::ssize(file.channels) < recording.channels() && !file.names_channels) {
        throw core::BadInput(fmt::format(
            "{} has {} channels, but {} has {} microphones; give each microphone its 'channel'",
            options.recording.string(), recording.channels(), options.array.string(), file.channels.size()));
    }
    if (std::ssize(file.channels) < recording.channels()) {
        core::log(core::Severity::warning,
                  fmt::format("{} has {} channels, of which {} uses {}; check that those are the microphones",
                              options.recording.string(), recording.channels(), options.array.string(),
                              fmt::join(file.channels, ", ")));
    }
    if (recording.sample_rate() < audio::Locator::lowest_rate || recording.sample_rate() > highest_rate) {
        throw core::BadInput(fmt::format("{} is sampled at {} Hz; it must be from {} to {}", options.recording.string(),
                                         recording.sample_rate(), audio::Locator::lowest_rate, highest_rate));
    }
}

bool is_sound(float sample) {
    return std::abs(sample) > 0;
}

std::vector<audio::Sighting> listen(const Options& options, const ArrayFile& file, assets::WavReader& recording) {
    constexpr std::int64_t block = 8192;
    const auto stride = static_cast<std::size_t>(recording.channels());
    audio::Locator locator(file.array, recording.sample_rate());
    core::Progress progress("locating", static_cast<double>(recording.frames()));
    std::vector<float> interleaved(block * stride);
    std::vector<std::vector<float>> channels(file.channels.size());
    std::vector<audio::Sighting> sightings;
    std::vector<bool> has_sound(channels.size());
    bool are_copies = true;
    for (std::int64_t first = 0; first < recording.frames(); first += block) {
        recording.read(first, interleaved);
        for (std::size_t microphone = 0; microphone < channels.size(); ++microphone) {
            channels[microphone].resize(std::min(block, recording.frames() - first));
            std::size_t at = file.channels[microphone];
            for (float& sample : channels[microphone]) sample = interleaved[std::exchange(at, at + stride)];
            has_sound[microphone] = has_sound[microphone] || std::ranges::any_of(channels[microphone], is_sound);
            are_copies = are_copies && channels[microphone] == channels.front();
        }
        const std::vector<std::span<const float>> views(channels.begin(), channels.end());
        std::ranges::copy(locator.hear(views), std::back_inserter(sightings));
        progress.advance(block);
    }
    if (are_copies && has_sound.front()) {
        throw core::BadInput(fmt::format("{} has the same sound in every channel; record each microphone into its own",
                                         options.recording.string()));
    }
    for (std::size_t microphone = 0; !are_copies && microphone < channels.size(); ++microphone) {
        if (has_sound[microphone]) continue;
        core::log(core::Severity::warning, fmt::format("channel {} is silent", file.channels[microphone]));
    }
    return sightings;
}

/// Says where a wide array's places rest on a guess, or look like a slip in its file.
void warn_of_doubts(const audio::Array& array, const std::vector<audio::Sighting>& sources) {
    const auto is_equally_far = [&](const audio::Sighting& source) {
        return std::ranges::all_of(array.pairs(), [&](audio::Array::Pair pair) {
            return std::abs(array.lag_s(pair, source.place.mean)) * array.sound_m_s() < 0.02 * array.aperture_m();
        });
    };
    if (std::ranges::all_of(sources, is_equally_far)) {
        core::log(
            core::Severity::warning,
            fmt::format("the sound reaches microphones {:.1f} m apart all but at once; are their positions in metres?",
                        array.aperture_m()));
    } else if (array.is_flat() && array.aperture_m() > 1) {
        const glm::dvec3 side = array.axes()[2];
        core::log(core::Severity::warning,
                  fmt::format("the microphones lie in one plane, so sources are taken to be on its side toward {:.1f}, "
                              "{:.1f}, {:.1f}; if they may be on either, move a microphone off the plane",
                              side.x, side.y, side.z));
    }
}

std::string table_of(const std::vector<audio::Sighting>& rows, bool with_places) {
    std::string text =
        fmt::format("time_s,source,azimuth_deg,elevation_deg,confidence{}\n", with_places ? ",x,y,z" : "");
    const auto end = std::back_inserter(text);
    for (const audio::Sighting& row : rows) {
        const double azimuth = std::fmod(std::round(audio::azimuth_degrees(row.direction) * 100), 36000) / 100;
        fmt::format_to(end, "{:.2f},{},{:.2f},{:.2f},{:.3f}", row.time_s, row.source, azimuth,
                       audio::elevation_degrees(row.direction), row.confidence);
        const glm::dvec3 at = row.place.mean;
        if (row.has_range) fmt::format_to(end, ",{:.4f},{:.4f},{:.4f}", at.x, at.y, at.z);
        text += with_places && !row.has_range ? ",,,\n" : "\n";
    }
    return text;
}

core::ExitCode run(int argc, char** argv) {
    const std::optional<Options> options = parse(argc, argv);
    if (!options) return core::ExitCode::done;
    const ArrayFile file = read_array(options->array);
    assets::WavReader recording(options->recording);
    check_fit(*options, file, recording);
    const audio::Census census = audio::take_census(listen(*options, file, recording), options->sources);
    if (census.sources.empty()) {
        core::log(core::Severity::note,
                  "no source was heard; if there was one, check the positions and the channels' order, and that no "
                  "channel is inverted");
    } else if (census.sources.size() < options->sources.value_or(0)) {
        core::log(core::Severity::warning, fmt::format("only {} of the sources were heard", census.sources.size()));
    }
    if (file.array.is_wide() && !census.sources.empty()) warn_of_doubts(file.array, census.sources);
    const std::string table = table_of(options->summary ? census.sources : census.sightings, file.array.is_wide());
    if (options->out.empty()) {
        fmt::print("{}", table);
    } else {
        core::write_file(options->out, table);
    }
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::clients::locate

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::locate::run(argc, argv); });
}
