#include "fieldloom/audio/locate/census.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace fieldloom::audio {
namespace {

/// What noise reaches.
constexpr double least_confidence = 0.25;

struct Source {
    Sighting mean;
    std::vector<Sighting> sightings;
    std::set<double> times_s;
};

Sighting mean_of(const std::vector<Sighting>& sightings) {
    Sighting mean{.time_s = sightings.front().time_s, .direction = glm::dvec3(0), .place{glm::dvec3(0), glm::dmat3(0)}};
    double sum = 0;
    double with_range = 0;
    for (const Sighting& sighting : sightings) {
        const double weight = sighting.weight * sighting.confidence;
        sum += weight;
        with_range += sighting.has_range ? weight : 0;
        mean.weight += sighting.weight;
        mean.direction += sighting.direction * weight;
        mean.place.mean += sighting.place.mean * weight;
        mean.place.covariance += sighting.place.covariance * weight;
        mean.confidence = std::max(mean.confidence, sighting.confidence);
    }
    mean.direction /= glm::length(mean.direction) + 1e-300;
    mean.place = {mean.place.mean / sum, mean.place.covariance / sum};
    mean.is_sure = sightings.back().is_sure;
    mean.has_range = with_range > sum / 2;
    return mean;
}

/// Gives a source's sightings to the nearest of `kept` that was silent meanwhile.
void join(const Source& moved, std::vector<Source>& kept) {
    Source* nearest = nullptr;
    const auto apart = [&](const Source& other) { return glm::distance(other.mean.place.mean, moved.mean.place.mean); };
    for (Source& source : kept) {
        const auto together =
            std::ranges::count_if(moved.times_s, [&](double t) { return source.times_s.contains(t); });
        if (10 * together > std::ssize(moved.times_s)) continue;
        if (nearest == nullptr || apart(source) < apart(*nearest)) nearest = &source;
    }
    if (nearest == nullptr) return;
    for (const Sighting& sighting : moved.sightings) {
        if (nearest->times_s.insert(sighting.time_s).second) nearest->sightings.push_back(sighting);
    }
    nearest->mean.time_s = std::min(nearest->mean.time_s, moved.mean.time_s);
}

}  // namespace

Census take_census(const std::vector<Sighting>& sightings, std::optional<std::size_t> count) {
    std::map<int, Source> by_number;
    for (const Sighting& sighting : sightings) {
        by_number[sighting.source].sightings.push_back(sighting);
        by_number[sighting.source].times_s.insert(sighting.time_s);
    }
    std::vector<Source> sources;
    for (auto& [number, source] : by_number) {
        source.mean = mean_of(source.sightings);
        if (source.mean.is_sure || (count && source.mean.confidence >= least_confidence)) {
            sources.push_back(std::move(source));
        }
    }
    std::ranges::sort(sources, std::greater(),
                      [](const Source& s) { return std::pair(s.mean.is_sure, s.mean.weight); });
    const auto end = sources.begin() + static_cast<std::ptrdiff_t>(std::min(sources.size(), count.value_or(SIZE_MAX)));
    std::vector<Source> kept(sources.begin(), end);
    for (auto rest = end; rest != sources.end() && rest->mean.is_sure; ++rest) join(*rest, kept);

    std::ranges::stable_sort(kept, {}, [](const Source& source) { return source.mean.time_s; });
    Census census;
    for (Source& source : kept) {
        source.mean.source = static_cast<int>(census.sources.size()) + 1;
        census.sources.push_back(source.mean);
        for (Sighting& sighting : source.sightings) {
            sighting.source = source.mean.source;
            census.sightings.push_back(sighting);
        }
    }
    std::ranges::stable_sort(census.sightings, {}, &Sighting::time_s);
    return census;
}

}  // namespace fieldloom::audio
