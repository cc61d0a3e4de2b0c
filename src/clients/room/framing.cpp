#include "fieldloom/clients/room/framing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fieldloom/clients/room/sync/sources/discovery.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::room {
namespace {

struct Shot {
    std::string file;
    std::string microphones;  ///< With commas between.
};

/// Reads "FILE=MIC,MIC,FILE=MIC". A name may hold ',' or '=' too, so an '=' counts only after the name of a clip.
std::vector<Shot> parse_shots(const Options& options, const std::vector<Clip>& clips) {
    std::vector<Shot> shots;
    for (const std::string& text : options.shots) {
        const auto equals_after_file = [&](std::size_t start) {
            std::size_t at = text.find('=', start);
            while (at != std::string::npos && find_clips(clips, text.substr(start, at - start)).empty())
                at = text.find('=', at + 1);
            return at;
        };
        std::size_t start = 0;
        std::size_t equals = equals_after_file(0);
        if (equals == std::string::npos) {
            throw core::BadInput(
                fmt::format("--shot: '{}' is not FILE=MIC,... with one of the recordings as FILE", text));
        }
        while (equals != std::string::npos) {
            std::size_t end = text.find(',', equals);
            while (end != std::string::npos && equals_after_file(end + 1) == std::string::npos)
                end = text.find(',', end + 1);
            shots.push_back({text.substr(start, equals - start), text.substr(equals + 1, end - equals - 1)});
            start = end + 1;
            equals = end == std::string::npos ? end : equals_after_file(start);
        }
    }
    return shots;
}

std::vector<std::size_t> picture_clips(const std::vector<Clip>& clips, const std::string& word, const char* option) {
    std::vector<std::size_t> found = find_clips(clips, word);
    std::erase_if(found, [&](std::size_t clip) { return !clips[clip].media.video; });
    if (found.empty())
        throw core::BadInput(fmt::format("{}: '{}' is not one of the recordings with a picture", option, word));
    return found;
}

/// Empty, with a warning, if the camera is unmatched.
std::optional<std::size_t> find_camera(const Shoot& shoot, const std::string& word, const char* option) {
    std::set<std::size_t> found;
    for (const std::size_t clip : picture_clips(shoot.clips, word, option)) {
        for (std::size_t camera = 0; camera < shoot.cameras.size(); ++camera) {
            if (std::ranges::count(shoot.cameras[camera].clips, clip) > 0) found.insert(camera);
        }
    }
    if (found.size() > 1) {
        throw core::BadInput(fmt::format("{}: '{}' could be the camera {} or {}; give more of its path", option, word,
                                         shoot.cameras[*found.begin()].name, shoot.cameras[*found.rbegin()].name));
    }
    if (!found.empty()) return *found.begin();
    core::log(core::Severity::warning, fmt::format("{}: '{}' is unmatched, so it shows nobody", option, word));
    return std::nullopt;
}

std::vector<std::size_t> parse_microphones(const Shoot& shoot, const std::string& list) {
    std::vector<std::size_t> all;
    for (std::size_t start = 0, end = 0; end != std::string::npos;) {
        end = list.find(',', end + 1);
        const std::vector<std::size_t> found = find_microphones(shoot, list.substr(start, end - start));
        all.insert(all.end(), found.begin(), found.end());
        if (!found.empty()) {
            start = end + 1;
        } else if (end == std::string::npos) {
            throw core::BadInput(fmt::format("--shot: '{}' is not a microphone; they are {}", list.substr(start),
                                             microphone_names(shoot)));
        }
    }
    return all;
}

}  // namespace

std::vector<std::size_t> find_microphones(const Shoot& shoot, const std::string& word) {
    const auto named = std::ranges::find(shoot.microphones, word, &Microphone::name);
    if (named != shoot.microphones.end()) return {static_cast<std::size_t>(named - shoot.microphones.begin())};
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < shoot.microphones.size(); ++i) {
        const Microphone& microphone = shoot.microphones[i];
        const std::string channel = fmt::format(":{}", microphone.channel + 1);
        const std::string file = word.ends_with(channel) ? word.substr(0, word.size() - channel.size()) : word;
        const auto holds_it = [&](std::size_t clip) { return shoot.clips[clip].stem == microphone.stem; };
        if (file == shoot.stems[microphone.stem].name || std::ranges::any_of(find_clips(shoot.clips, file), holds_it)) {
            found.push_back(i);
        }
    }
    return found;
}

std::string microphone_names(const Shoot& shoot) {
    std::string names;
    for (const Microphone& microphone : shoot.microphones) names += (names.empty() ? "" : ", ") + microphone.name;
    return names;
}

void check_framing_files(const Options& options, const std::vector<Clip>& clips) {
    for (const Shot& shot : parse_shots(options, clips)) picture_clips(clips, shot.file, "--shot");
    for (const std::string& file : options.wide) picture_clips(clips, file, "--wide");
}

std::vector<Framing> given_framings(const Options& options, const Shoot& shoot) {
    std::vector<Framing> framings(shoot.cameras.size());
    for (const Shot& shot : parse_shots(options, shoot.clips)) {
        const std::vector<std::size_t> microphones = parse_microphones(shoot, shot.microphones);
        if (const auto camera = find_camera(shoot, shot.file, "--shot")) {
            std::ranges::copy(microphones, std::back_inserter(framings[*camera].microphones));
            framings[*camera].given = true;
        }
    }
    for (const std::string& file : options.wide) {
        if (const auto camera = find_camera(shoot, file, "--wide"))
            framings[*camera].wide = framings[*camera].given = true;
    }
    return framings;
}

}  // namespace fieldloom::clients::room
