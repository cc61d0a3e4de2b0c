#include "fieldloom/clients/room/sync/explain.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr std::size_t most_listed = 4;

template <class Item, class Describe>
std::string listed(const std::vector<Item>& items, std::string_view last_joint, const Describe& describe) {
    const std::size_t shown = std::min(items.size(), most_listed);
    std::string text;
    for (std::size_t i = 0; i < shown; ++i) {
        if (i > 0) text += i + 1 == items.size() ? fmt::format(" {} ", last_joint) : ", ";
        text += describe(items[i]);
    }
    return shown < items.size() ? fmt::format("{} {} {} more", text, last_joint, items.size() - shown) : text;
}

std::string shell_word(const std::string& text) {
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
    if (text.find_first_not_of(plain) == std::string::npos) return text;
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return quoted + "'";
}

std::string cause(const Shoot& shoot, const Clip& clip) {
    if (!clip.media.sound) return "This camera recorded no sound, so nothing tells where it belongs.";
    switch (clip.placement.why) {
        case audio::Unmatched::silent:
            return "Its sound is silent.";
        case audio::Unmatched::too_short:
            return "It is too short for a match to be told from chance.";
        case audio::Unmatched::ambiguous:
            return "It is ambiguous: its sound fits equally well at " +
                   listed(clip.placement.candidates, "or",
                          [&](const audio::Candidate& candidate) {
                              const Clip& other = shoot.clips[candidate.input];
                              return other.placed()
                                         ? fmt::format("{:.3f} s", other.placement.map.reference_s(candidate.start_s))
                                         : fmt::format("{:.3f} s into {}", candidate.start_s, other.name);
                          }) +
                   ".";
        case audio::Unmatched::other_group:
            return fmt::format(
                "It matches {}, but no shared sound leads from there to the reference.",
                listed(clip.placement.matches, "and", [&](auto other) { return shoot.clips[other].name; }));
        case audio::Unmatched::no_shared_sound:
            break;
    }
    return "No other recording heard the same sound, so it may be from another time or place.";
}

/// Where the clip would start if it were the next part of a split take, which nothing can prove.
std::string offer_continuation(const Shoot& shoot, const Clip& clip) {
    for (const Clip& other : shoot.clips) {
        if (!other.placed() || !is_counted_next(other.input, clip.input)) continue;
        return fmt::format(" If it carries on {} without a break, add --offset {}={:.6f}.", other.name,
                           shell_word(clip.name), other.placement.map.end_s());
    }
    return {};
}

}  // namespace

std::string_view status_word(const Clip& clip) {
    constexpr std::array<std::string_view, 3> words{"reference", "locked", "unmatched"};
    return words[static_cast<std::size_t>(clip.placement.status)];
}

std::string_view reason_word(const Clip& clip) {
    if (!clip.media.sound) return "no_sound";
    switch (clip.placement.why) {
        case audio::Unmatched::silent:
            return "silent";
        case audio::Unmatched::too_short:
            return "too_short";
        case audio::Unmatched::ambiguous:
            return "ambiguous";
        case audio::Unmatched::other_group:
            return "other_group";
        case audio::Unmatched::no_shared_sound:
            break;
    }
    return "no_shared_sound";
}

std::string offset_option(const Clip& clip) {
    return fmt::format("--offset {}=SECONDS", shell_word(clip.name));
}

std::string why_unmatched(const Shoot& shoot, const Clip& clip) {
    return fmt::format("{} To place it by hand, add {}, counted from the start of {}.{}", cause(shoot, clip),
                       offset_option(clip), shoot.clips[shoot.reference].name, offer_continuation(shoot, clip));
}

std::string remark(const Shoot& shoot, const Clip& clip) {
    if (clip.placed_by == PlacedBy::offset) return "placed by --offset";
    if (clip.placed_by == PlacedBy::continuation) return "placed by the rest of its take";
    if (clip.continues) return "continues " + shoot.clips[*clip.continues].name;
    return clip.placement.relayed ? "a call recording" : "";
}

std::string dropout_summary(const Clip& clip) {
    const std::vector<audio::Dropout> dropouts = clip.placement.map.dropouts();
    if (dropouts.empty()) return "none";
    double lost_s = 0;
    for (const audio::Dropout& dropout : dropouts) lost_s += dropout.lost_s;
    return fmt::format("{} ({:.0f} ms {})", dropouts.size(), std::abs(lost_s) * 1e3, lost_s < 0 ? "inserted" : "lost");
}

}  // namespace fieldloom::clients::room
