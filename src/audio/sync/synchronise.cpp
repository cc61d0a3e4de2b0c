#include "fieldloom/audio/sync/synchronise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "fieldloom/audio/sync/groups.hpp"
#include "fieldloom/audio/sync/joint_fit.hpp"

namespace fieldloom::audio {
namespace {

bool has_any_sound(const AnalysisTrack& track) {
    return track.has_sound(0, track.duration_s());
}

std::size_t choose_reference(std::span<const SyncInput> inputs, std::span<const Link> links, const Blame& blame) {
    Groups groups(inputs.size());
    Groups rooms(inputs.size());  // Without the calls, so that a remote guest does not set the room's clock.
    for (const Link& link : links) {
        groups.join(link.a, link.b);
        if (!blame.relayed[link.a] && !blame.relayed[link.b]) rooms.join(link.a, link.b);
    }
    std::vector<std::size_t> all(inputs.size());
    std::iota(all.begin(), all.end(), 0);
    return *std::ranges::max_element(all, {}, [&](std::size_t i) {
        const AnalysisTrack& track = *inputs[i].track;
        return std::tuple{groups.size_of(i), has_any_sound(track),  !blame.relayed[i],
                          rooms.size_of(i),  blame.cuts[i].empty(), track.duration_s()};
    });
}

/// For each stretch of an input, the share of its frames with sound that matched some other input.
std::vector<ConfidencePoint> confidence_over_time(std::size_t input, const AnalysisTrack& track,
                                                  std::span<const Link> links) {
    const auto frames = static_cast<std::size_t>(track.duration_s() / hop_s) + 1;
    std::vector<bool> matched(frames);
    for (const Link& link : links) {
        if (link.a != input && link.b != input) continue;
        for (const Delay& delay : link.study.delays) {
            const auto frame = std::lround((link.a == input ? delay.a_s : delay.b_s()) / hop_s);
            matched[std::clamp<std::size_t>(frame, 0, frames - 1)] = true;
        }
    }
    const std::size_t stretch = std::max<std::size_t>(6, frames / 300);
    std::vector<ConfidencePoint> points;
    for (std::size_t first = 0; first < frames; first += stretch) {
        const std::size_t end = std::min(frames, first + stretch);
        float heard = 0;
        float agreed = 0;
        for (std::size_t i = first; i < end; ++i) {
            heard += matched[i] || track.has_sound(static_cast<double>(i) * hop_s, hop_s / 2) ? 1 : 0;
            agreed += matched[i] ? 1 : 0;
        }
        if (heard > 0) points.push_back({static_cast<double>(first + end - 1) / 2 * hop_s, agreed / heard});
    }
    return points;
}

Unmatched why_unmatched(const AnalysisTrack& track, const Placement& placement) {
    if (!placement.matches.empty()) return Unmatched::other_group;
    if (!placement.candidates.empty()) return Unmatched::ambiguous;
    if (track.duration_s() < shortest_linkable_s) return Unmatched::too_short;
    return has_any_sound(track) ? Unmatched::no_shared_sound : Unmatched::silent;
}

}  // namespace

std::vector<Placement> synchronise(std::span<const SyncInput> inputs, std::optional<std::size_t> reference) {
    if (inputs.empty()) return {};
    const Linking linking = link_inputs(inputs);
    const std::vector<Link>& links = linking.links;
    if (!reference) reference = choose_reference(inputs, links, blame_steps(inputs, links, std::nullopt));
    const Blame blame = blame_steps(inputs, links, reference);
    std::vector<FittedMap> fitted = fit_jointly(inputs, links, blame, *reference);

    std::vector<Placement> placements(inputs.size());
    for (const Link& link : links) {
        for (const auto& [own, other] : {std::pair{link.a, link.b}, std::pair{link.b, link.a}}) {
            placements[own].matches.push_back(other);
            placements[own].confidence = std::max(placements[own].confidence, link.study.agreement);
        }
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        Placement& placement = placements[i];
        std::ranges::sort(placement.matches);
        placement.relayed = blame.relayed[i];
        if (fitted[i].map.segments.empty()) {
            if (placement.matches.empty()) placement.candidates = linking.ambiguities[i];
            placement.why = why_unmatched(*inputs[i].track, placement);
            placement.confidence = 0;
            continue;
        }
        placement.status = i == *reference ? SyncStatus::reference : SyncStatus::locked;
        placement.map = std::move(fitted[i].map);
        placement.uncertainty_s = fitted[i].sigma_s;
        placement.confidence_over_time = confidence_over_time(i, *inputs[i].track, links);
        // A doubt of 20 ms, about where sound is seen to part from picture, halves the confidence.
        placement.confidence =
            i == *reference ? 1 : placement.confidence / (1 + std::pow(placement.uncertainty_s / 0.02, 2));
    }
    return placements;
}

}  // namespace fieldloom::audio
