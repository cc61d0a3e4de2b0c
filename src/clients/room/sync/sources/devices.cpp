#include "fieldloom/clients/room/sync/sources/devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

using Group = std::vector<std::size_t>;

constexpr double overlap_tolerance_s = 0.25;  // Codec padding, and parts placed one by one.
constexpr double drift_tolerance_ppm = 5;     // A crystal warms up between takes.
constexpr std::size_t most_numbers = 8;
constexpr std::string_view separators = " _-.(";

/// Keeps the order of the members, and of the groups' first members.
template <class Key>
std::vector<Group> split_by(const Group& members, const Key& key) {
    std::map<std::string, std::size_t> places;
    std::vector<Group> groups;
    for (const std::size_t member : members) {
        const std::size_t place = places.try_emplace(key(member), groups.size()).first->second;
        if (place == groups.size()) groups.emplace_back();
        groups[place].push_back(member);
    }
    return groups;
}

std::string common_start(const std::vector<std::string>& names) {
    std::string common = names.front();
    for (const std::string& name : names) common.erase(std::ranges::mismatch(common, name).in1, common.end());
    return common;
}

class Grouping {
public:
    Grouping(std::span<const Take> takes, std::span<const Clip> clips) : takes_(takes), clips_(clips) {
        top_ = device_folder(clips.front().input);
        for (const Clip& clip : clips) {
            const fs::path folder = device_folder(clip.input);
            while (std::mismatch(top_.begin(), top_.end(), folder.begin(), folder.end()).first != top_.end()) {
                top_ = top_.parent_path();
            }
        }
    }

    std::vector<Group> devices() const {
        Group placed;
        for (std::size_t take = 0; take < takes_.size(); ++take) {
            if (first_clip(take).placed()) placed.push_back(take);
        }
        std::vector<Group> found;
        for (const Group& family :
             split_by(placed, [&](auto take) { return device_signature(takes_[take], clips_); })) {
            if (has_own_folder(family) && !overlap(family)) {
                found.push_back(family);
                continue;
            }
            std::vector<Group> named;
            for (const Group& alike : split_by(family, [&](auto take) { return pattern(take).words; })) {
                std::ranges::copy(split_by_numbers(alike), std::back_inserter(named));
            }
            std::ranges::copy(join_by_label(std::move(named)), std::back_inserter(found));
        }
        std::ranges::sort(found);
        for (Group& device : found) sort_by_time(device);
        return found;
    }

    /// What to call a device, best first. Later choices hold more of the path.
    std::vector<std::string> name_choices(const Group& device, bool alone_in_folder) const {
        std::vector<std::string> stems;
        for (const std::size_t take : device) {
            for (const auto& part : takes_[take].parts) {
                for (const std::size_t clip : part) stems.push_back(clips_[clip].input.stem().string());
            }
        }
        std::string own = stems.front();
        if (stems.size() > 1) {
            std::string common = common_start(stems);
            if (common.size() < own.size() && std::isdigit(static_cast<unsigned char>(own[common.size()])) != 0) {
                common.erase(common.find_last_not_of("0123456789") + 1);
            }
            common.erase(common.find_last_not_of(separators) + 1);
            if (common.size() >= 3) own = common;
        }
        const std::string folder = folder_of(device).filename().string();
        const std::string path = folder_of(device).lexically_relative(top_).string();
        const std::string extension = first_clip(device.front()).input.extension().string();
        if (!has_own_folder(device)) return {own, own + "-" + extension.substr(extension.empty() ? 0 : 1)};
        std::vector<std::string> choices{own, folder + "-" + own, path + "-" + own};
        // A phone calls its memos "New Recording 3".
        const NamePattern name = pattern(device.front());
        const bool is_numbered = !name.numbers.empty() && own.ends_with(name.numbers.back());
        const bool says_little = stems.size() > 1 || name.has_counter() || is_numbered;
        if (alone_in_folder) choices.insert(choices.begin() + (says_little ? 0 : 1), folder);
        return choices;
    }

    fs::path folder_of(const Group& group) const { return device_folder(first_clip(group.front()).input); }

private:
    const Clip& first_clip(std::size_t take) const { return clips_[takes_[take].first_clip()]; }
    NamePattern pattern(std::size_t take) const { return NamePattern(first_clip(take).input); }
    bool has_own_folder(const Group& group) const { return folder_of(group) != top_; }

    bool follows(std::size_t before, std::size_t after) const {
        return span_of(first_clip(after)).start_s >
               span_of(clips_[takes_[before].last_clip()]).end_s - overlap_tolerance_s;
    }

    void sort_by_time(Group& group) const {
        std::ranges::sort(group, {}, [&](std::size_t take) { return span_of(first_clip(take)).start_s; });
    }

    bool overlap(Group group) const {
        sort_by_time(group);
        return std::ranges::adjacent_find(group, [&](auto a, auto b) { return !follows(a, b); }) != group.end();
    }

    bool share_a_clock(const Group& group) const {
        const auto drift_ppm = [&](std::size_t take) { return first_clip(take).placement.map.drift_ppm(); };
        const auto [slowest, fastest] = std::ranges::minmax(group, {}, drift_ppm);
        return drift_ppm(fastest) - drift_ppm(slowest) < drift_tolerance_ppm;
    }

    /// Joins "left" and "left again": all groups whose names start alike, if they never overlap and drift alike.
    std::vector<Group> join_by_label(std::vector<Group> groups) const {
        std::map<std::string, std::vector<std::size_t>> by_label;  // A label sorts before those that extend it.
        for (std::size_t i = 0; i < groups.size(); ++i) {
            for (const std::string& label : device_labels(first_clip(groups[i].front()).input))
                by_label[label].push_back(i);
        }
        for (const auto& [label, members] : by_label) {
            Group all;
            for (const std::size_t i : members) std::ranges::copy(groups[i], std::back_inserter(all));
            if (all.empty() || overlap(all) || !share_a_clock(all)) continue;
            for (const std::size_t i : members) groups[i].clear();
            groups[members.front()] = std::move(all);
        }
        std::erase(groups, Group{});
        return groups;
    }

    /// Finds the fewest numbers in the names that tell devices apart, as the first does in "A1_003" and "A2_001".
    std::vector<Group> split_by_numbers(const Group& alike) const {
        std::size_t count = 0;
        for (const std::size_t take : alike) count = std::max(count, pattern(take).numbers.size());
        count = std::min(count, most_numbers);
        if (!overlap(alike)) return {alike};
        for (int fixed = 1; fixed < static_cast<int>(count); ++fixed) {
            for (unsigned mask = 1; mask < 1U << count; ++mask) {
                if (std::popcount(mask) != fixed) continue;
                auto groups = split_by(alike, [&](std::size_t take) { return chosen_numbers(take, mask); });
                const auto overlaps = [&](const Group& group) { return overlap(group); };
                if (groups.size() < alike.size() && std::ranges::none_of(groups, overlaps)) return groups;
            }
        }
        return split_into_runs(alike);
    }

    std::string chosen_numbers(std::size_t take, unsigned mask) const {
        std::string key;
        for (const std::string& number : pattern(take).numbers) {
            if ((mask & 1U) != 0) key += number + ' ';
            mask >>= 1U;
        }
        return key;
    }

    /// Cards of one make emptied into one folder: a device's counter and its time rise together.
    std::vector<Group> split_into_runs(Group alike) const {
        std::ranges::sort(alike, natural_less, [&](auto take) { return first_clip(take).input.stem().string(); });
        std::vector<Group> runs;
        for (const std::size_t take : alike) {
            if (runs.empty() || !pattern(take).has_counter() || !follows(runs.back().back(), take)) runs.emplace_back();
            runs.back().push_back(take);
        }
        return runs;
    }

    std::span<const Take> takes_;
    std::span<const Clip> clips_;
    fs::path top_;  ///< The deepest folder that holds every device.
};

/// For each list, its first choice that no other list has at that rank; a number settles the rest.
std::vector<std::string> choose_names(const std::vector<std::vector<std::string>>& choices) {
    std::vector<std::size_t> ranks(choices.size());
    for (bool moved = true; moved;) {
        moved = false;
        std::multiset<std::string> wanted;
        for (std::size_t i = 0; i < choices.size(); ++i) wanted.insert(lower_case(choices[i][ranks[i]]));
        for (std::size_t i = 0; i < choices.size(); ++i) {
            if (wanted.count(lower_case(choices[i][ranks[i]])) == 1 || ranks[i] + 1 == choices[i].size()) continue;
            ++ranks[i];
            moved = true;
        }
    }
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (std::size_t i = 0; i < choices.size(); ++i) names.push_back(choices[i][ranks[i]]);
    return names;
}

/// What tells a recorder's files apart: "Tr1" and "Tr2" of "ZOOM0001_Tr1" and "ZOOM0001_Tr2".
std::vector<std::string> lane_suffixes(const Take& take, std::span<const Clip> clips) {
    std::vector<std::string> names;
    for (const std::size_t clip : take.parts.front()) names.push_back(clips[clip].input.stem().string());
    const std::size_t shared = common_start(names).find_last_of(separators) + 1;
    for (std::string& name : names) name.erase(0, shared);
    return names;
}

}  // namespace

std::vector<Device> group_devices(std::span<const Take> takes, std::span<const Clip> clips) {
    const Grouping grouping(takes, clips);
    const std::vector<Group> groups = grouping.devices();
    std::multiset<fs::path> folders;
    for (const Group& group : groups) folders.insert(grouping.folder_of(group));
    std::vector<std::vector<std::string>> choices;
    choices.reserve(groups.size());
    for (const Group& group : groups) {
        choices.push_back(grouping.name_choices(group, folders.count(grouping.folder_of(group)) == 1));
    }
    const std::vector<std::string> names = choose_names(choices);

    std::vector<Device> devices;
    std::set<std::string> used;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        Device& device = devices.emplace_back(Device{groups[i]});
        const Take& take = takes[groups[i].front()];
        for (const std::string& suffix : lane_suffixes(take, clips)) {
            const std::string wanted = printable(take.lanes() > 1 ? names[i] + "-" + suffix : names[i]);
            std::string name = wanted;
            for (int number = 2; !used.insert(lower_case(name)).second; ++number)
                name = fmt::format("{}-{}", wanted, number);
            device.lane_names.push_back(name);
        }
    }
    return devices;
}

std::vector<std::optional<std::size_t>> likely_devices(std::span<const Take> takes, std::span<const Clip> clips) {
    std::map<std::string, std::size_t> numbers;
    std::vector<std::optional<std::size_t>> devices(takes.size());
    for (std::size_t i = 0; i < takes.size(); ++i) {
        const NamePattern pattern(clips[takes[i].first_clip()].input);
        if (!pattern.has_counter()) continue;
        std::string key = device_signature(takes[i], clips) + '\n' + pattern.words;
        for (const std::string& number : pattern.numbers) key += number.size() < 3 ? ' ' + number : "";
        devices[i] = numbers.try_emplace(key, numbers.size()).first->second;
    }
    return devices;
}

Span span_of(const Clip& clip) {
    return {clip.placement.map.start_s(), clip.placement.map.end_s()};
}

}  // namespace fieldloom::clients::room
