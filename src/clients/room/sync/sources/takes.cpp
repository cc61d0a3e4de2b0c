#include "fieldloom/clients/room/sync/sources/takes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

/// Parts placed one by one can differ by an acoustic path of metres, and no device restarts this fast.
constexpr double meeting_tolerance_s = 0.05;
/// Creation times count whole seconds, or on FAT cards two.
constexpr double creation_tolerance_s = 3;
/// Devices split just short of 2 GB or 4 GB.
constexpr std::uintmax_t smallest_full_file_bytes = 1'900'000'000;

std::optional<double> created_s(const Clip& clip) {
    return clip.media.created_s;
}

/// A file is last written when its recording ends.
std::optional<double> file_start_s(const Clip& clip) {
    const auto written = std::filesystem::last_write_time(clip.input).time_since_epoch();
    return std::chrono::duration<double>(written).count() - clip.duration_s;
}

/// Equal for the files that a recorder wrote side by side; empty if the clip does not say.
std::string recorder_key(const Clip& clip) {
    const media::MediaInfo& media = clip.media;
    if (!media.sound || media.video || !media.time_reference) return {};
    // Zero is also what programs write when they have no clock, so it needs a date to go with it.
    if (*media.time_reference == 0 && !media.created_s) return {};
    return fmt::format("{} {} {:.6f} {} {}", *media.time_reference, media.sound->sample_rate, media.sound->duration_s,
                       *media.time_reference == 0 ? media.created_s.value_or(0) : 0, media.maker);
}

bool clocks_run_on(const Clip& first, const Clip& next) {
    const auto from_s = time_of_day_s(first);
    const auto to_s = time_of_day_s(next);
    if (!from_s || !to_s) return false;
    const auto& video = first.media.video;
    const double length_s = video ? video->duration_s : first.duration_s;
    const double tolerance_s = video ? 1.5 / video->rate.hz() : 1e-3;
    if (std::abs(std::remainder(*from_s + length_s - *to_s, 86'400)) > tolerance_s) return false;
    // Some devices give every part the take's creation time.
    const double apart_s =
        first.media.created_s && next.media.created_s ? *next.media.created_s - *first.media.created_s : 0;
    return apart_s == 0 || std::abs(apart_s - length_s) <= creation_tolerance_s ||
           std::abs(apart_s - next.duration_s) <= creation_tolerance_s;
}

bool is_full(const Clip& clip) {
    return std::filesystem::file_size(clip.input) >= smallest_full_file_bytes;
}

bool is_plainly_split(const Clip& first, const Clip& next) {
    return is_next_chapter(first.input, next.input) || (clocks_run_on(first, next) && is_full(first));
}

/// For devices without timecode. File times are too coarse to tell a split from a quick restart, unless the file is
/// full.
bool follows_full_file(const Clip& first, const Clip& next) {
    const auto runs_on = [&](auto clock) {
        const auto from_s = clock(first);
        const auto to_s = clock(next);
        return from_s && to_s && std::abs(*from_s + first.duration_s - *to_s) <= creation_tolerance_s;
    };
    return is_full(first) && (runs_on(created_s) || runs_on(file_start_s));
}

bool meet(const Clip& first, const Clip& next) {
    return std::abs(next.placement.map.start_s() - first.placement.map.end_s()) < meeting_tolerance_s &&
           next.placement.map.start_s() > first.placement.map.start_s() + meeting_tolerance_s;
}

std::size_t letters_apart(const Clip& first, const Clip& second) {
    const std::string& a = first.input.native();
    const std::string& b = second.input.native();
    std::size_t apart = std::max(a.size(), b.size());
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) apart -= a[i] == b[i] ? 1 : 0;
    return apart;
}

/// Takes with sound, by device signature.
std::map<std::string, std::vector<std::size_t>> families(std::span<const Take> takes, std::span<const Clip> clips) {
    std::map<std::string, std::vector<std::size_t>> found;
    for (std::size_t i = 0; i < takes.size(); ++i) {
        if (clips[takes[i].first_clip()].media.sound) found[device_signature(takes[i], clips)].push_back(i);
    }
    return found;
}

using Continues = std::function<bool(const std::string& signature, const Clip& first, const Clip& next)>;

/// Where several takes could follow one, the likest name does.
std::vector<Take> join(std::span<const Take> takes, std::span<const Clip> clips, const Continues& continues) {
    std::multimap<std::size_t, std::pair<std::size_t, std::size_t>> links;
    for (const auto& [signature, members] : families(takes, clips)) {
        for (const std::size_t a : members) {
            for (const std::size_t b : members) {
                const Clip& first = clips[takes[a].last_clip()];
                const Clip& next = clips[takes[b].first_clip()];
                if (a != b && continues(signature, first, next))
                    links.emplace(letters_apart(first, next), std::pair(a, b));
            }
        }
    }
    std::map<std::size_t, std::size_t> after;
    std::set<std::size_t> followers;
    for (const auto& [apart, link] : links) {
        std::size_t last = link.second;
        while (after.contains(last)) last = after[last];
        if (last == link.first || after.contains(link.first) || followers.contains(link.second)) continue;
        after.insert(link);
        followers.insert(link.second);
    }
    std::vector<Take> joined;
    for (std::size_t head = 0; head < takes.size(); ++head) {
        if (followers.contains(head)) continue;
        Take& take = joined.emplace_back(takes[head]);
        for (auto link = after.find(head); link != after.end(); link = after.find(link->second)) {
            std::ranges::copy(takes[link->second].parts, std::back_inserter(take.parts));
        }
    }
    return joined;
}

}  // namespace

std::vector<std::size_t> Take::lane(std::size_t index) const {
    std::vector<std::size_t> clips;
    clips.reserve(parts.size());
    for (const auto& part : parts) clips.push_back(part[index]);
    return clips;
}

bool Take::holds(std::size_t clip) const {
    return std::ranges::any_of(parts, [clip](const auto& part) { return std::ranges::count(part, clip) > 0; });
}

std::string device_signature(const Take& take, std::span<const Clip> clips) {
    const Clip& first = clips[take.first_clip()];
    std::string signature = fmt::format("{}\n{} {}", device_folder(first.input).string(),
                                        core::extension_of(first.input), first.media.maker);
    if (const auto& video = first.media.video)
        signature += fmt::format(" {} {}x{}", video->codec, video->width, video->height);
    for (const std::size_t lane : take.parts.front()) {
        const auto& sound = clips[lane].media.sound;
        if (sound) signature += fmt::format(" {} {} {}", sound->codec, sound->sample_rate, sound->channels);
    }
    return signature;
}

std::vector<Take> form_takes(std::span<const Clip> clips) {
    std::vector<Take> takes;
    std::map<std::string, std::size_t> by_recorder;
    for (std::size_t i = 0; i < clips.size(); ++i) {
        const std::string key = recorder_key(clips[i]);
        const std::size_t take = key.empty() ? takes.size() : by_recorder.try_emplace(key, takes.size()).first->second;
        if (take == takes.size()) takes.emplace_back().parts.emplace_back();
        takes[take].parts.front().push_back(i);
    }
    for (Take& take : takes) {
        std::ranges::sort(take.parts.front(), natural_less,
                          [&](std::size_t i) { return clips[i].input.stem().string(); });
    }
    return join(takes, clips, [](const std::string& /*signature*/, const Clip& first, const Clip& next) {
        return is_plainly_split(first, next);
    });
}

std::vector<Take> join_split_takes(std::span<const Take> takes, std::span<const Clip> clips) {
    std::set<std::string> record_run;
    for (const auto& [signature, members] : families(takes, clips)) {
        for (const std::size_t a : members) {
            for (const std::size_t b : members) {
                const Clip& first = clips[takes[a].last_clip()];
                const Clip& next = clips[takes[b].first_clip()];
                if (a != b && first.placed() && next.placed() && !meet(first, next) && clocks_run_on(first, next)) {
                    record_run.insert(signature);
                }
            }
        }
    }
    return join(takes, clips, [&](const std::string& signature, const Clip& first, const Clip& next) {
        if (first.placed_by == PlacedBy::offset || next.placed_by == PlacedBy::offset) return false;
        if (first.placed() && next.placed()) {
            return meet(first, next) && NamePattern(first.input).words == NamePattern(next.input).words;
        }
        return (clocks_run_on(first, next) && !record_run.contains(signature)) || follows_full_file(first, next);
    });
}

std::optional<double> time_of_day_s(const Clip& clip) {
    const auto& [sound, video] = std::tie(clip.media.sound, clip.media.video);
    if (video && video->timecode) return video->timecode->seconds() + (sound ? sound->start_s() - video->start_s : 0);
    if (sound && clip.media.time_reference) return static_cast<double>(*clip.media.time_reference) / sound->sample_rate;
    return std::nullopt;
}

std::vector<std::optional<double>> start_hints_s(std::span<const Take> takes, std::span<const Clip> clips) {
    std::vector<std::optional<double>> hints(takes.size());
    for (const auto clock : {time_of_day_s, created_s, file_start_s}) {
        std::ranges::transform(takes, hints.begin(), [&](const Take& take) { return clock(clips[take.first_clip()]); });
        const auto has_time = [](const std::optional<double>& hint) { return hint.value_or(0) != 0; };
        if (2 * std::ranges::count_if(hints, has_time) > std::ssize(takes)) break;
    }
    return hints;
}

}  // namespace fieldloom::clients::room
