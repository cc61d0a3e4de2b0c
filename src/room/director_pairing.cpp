#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "fieldloom/audio/statistics.hpp"
#include "fieldloom/room/director_floor.hpp"

namespace fieldloom::room {
namespace {

constexpr std::size_t nobody = std::numeric_limits<std::size_t>::max();

/// The stretches in which each talker speaks alone. A lone talker is compared with the pauses, which are nobody's.
std::map<std::size_t, std::vector<Stretch>> find_solos(std::span<const audio::Speech> speech) {
    constexpr double settling_s = 0.25;  // A body neither starts nor stops at once.
    std::map<std::size_t, std::vector<Stretch>> solos;
    for (const Floor& floor : follow_floor(speech, 1)) {
        const Stretch settled{floor.stretch.start_s + settling_s, floor.stretch.end_s - settling_s};
        if (floor.talkers > 1 || settled.end_s - settled.start_s < 0.5) continue;
        solos[floor.talkers == 0 ? nobody : floor.microphone].push_back(settled);
    }
    if (solos.size() > 2) solos.erase(nobody);
    return solos;
}

/// Cuts a stretch into equal parts of at most `longest_s`, and adds them to `parts`.
void divide(Stretch stretch, double longest_s, std::vector<Stretch>& parts) {
    const double length_s = stretch.end_s - stretch.start_s;
    const int count = static_cast<int>(std::ceil(length_s / longest_s));
    for (int i = 0; i < count; ++i) {
        parts.push_back({stretch.start_s + length_s * i / count, stretch.start_s + length_s * (i + 1) / count});
    }
}

/// The median motion of each second, which a flash or a key frame does not move.
std::vector<float> motion_by_second(std::span<const Motion> motion, std::span<const Stretch> stretches) {
    std::vector<Stretch> seconds;
    for (const Stretch stretch : stretches) divide(stretch, 1, seconds);
    std::vector<float> medians;
    for (const Stretch second : seconds) {
        std::vector<float> amounts;
        auto at = std::ranges::lower_bound(motion, second.start_s, {}, &Motion::time_s);
        for (; at != motion.end() && at->time_s < second.end_s; ++at) amounts.push_back(at->amount);
        if (amounts.empty()) continue;
        medians.push_back(audio::quantile(std::move(amounts), 0.5));
    }
    return medians;
}

/// How a camera's picture moves while one talker speaks, as a natural logarithm.
struct Response {
    std::size_t microphone = 0;
    double mean = 0;
    double variance_of_mean = 0;
};

std::vector<Response> measure_responses(const CameraFootage& camera,
                                        const std::map<std::size_t, std::vector<Stretch>>& solos) {
    double total = 0;
    for (const Motion& motion : camera.motion) total += motion.amount;
    if (!(total > 0)) return {};
    const double stillness = 0.05 * total / static_cast<double>(camera.motion.size());

    std::vector<Response> responses;
    for (const auto& [microphone, stretches] : solos) {
        const std::vector<float> amounts = motion_by_second(camera.motion, stretches);
        if (amounts.size() < 2) continue;
        double sum = 0;
        double squares = 0;
        for (const float amount : amounts) {
            const double value = std::log(amount + stillness);
            sum += value;
            squares += value * value;
        }
        const auto count = static_cast<double>(amounts.size());
        // A few seconds can agree by luck, so none is trusted to better than a tenth.
        const double variance = std::max(0.01, (squares - sum * sum / count) / (count - 1));
        responses.push_back({microphone, sum / count, variance / count});
    }
    return responses;
}

/// Whom a camera favours. Nobody, if its picture moves alike whoever speaks.
struct View {
    std::size_t camera = 0;
    std::vector<std::size_t> microphones;
    std::size_t favoured = 0;  ///< Those, and the ones that it may show.
    double contrast = 0;       ///< The logarithm of how much more it moves for the first of them than for the rest.
    double deviations = 0;     ///< Of that difference from none. 0 unless it was watched for every talker.
    bool close_up = false;     ///< It favours one, and treats the rest alike.
    double recorded_s = 0;

    bool shows(std::size_t microphone) const { return std::ranges::count(microphones, microphone) > 0; }
};

/// Several talkers taken as one, each weighted by how sure its mean is.
Response pooled(std::span<const Response> responses) {
    double weight = 0;
    double sum = 0;
    for (const Response& response : responses) {
        weight += 1 / response.variance_of_mean;
        sum += response.mean / response.variance_of_mean;
    }
    return {nobody, sum / weight, 1 / weight};
}

/// Ranks the talkers by the motion they bring, and draws the line where chance explains the difference least.
View find_view(std::size_t index, const CameraFootage& camera,
               const std::map<std::size_t, std::vector<Stretch>>& solos) {
    constexpr double least_contrast = 0.1;
    constexpr double least_deviations = 2.5;
    View view{index};
    for (const Stretch stretch : camera.recorded) view.recorded_s += stretch.end_s - stretch.start_s;
    std::vector<Response> ranked = measure_responses(camera, solos);
    std::ranges::sort(ranked, std::greater{}, &Response::mean);

    std::size_t line = 0;
    double surest = 0;
    for (std::size_t i = 1; i < ranked.size(); ++i) {
        const Response above = pooled(std::span(ranked).first(i));
        const Response below = pooled(std::span(ranked).subspan(i));
        const double deviations =
            (above.mean - below.mean) / std::sqrt(above.variance_of_mean + below.variance_of_mean);
        if (deviations <= surest) continue;
        surest = deviations;
        line = i;
        view.contrast = ranked[0].mean - below.mean;
    }
    if (ranked.size() == solos.size()) view.deviations = surest;
    if (surest < least_deviations || view.contrast < least_contrast) return view;

    view.favoured = line;
    view.close_up = line == 1 && ranked[1].mean - ranked.back().mean < view.contrast / 2;
    // The person shown may happen to fidget through the little that another says, so a second talker must be surely
    // nearer to the first than to those below the line.
    for (std::size_t i = 0; i < line; ++i) {
        const double at_least = ranked[i].mean - 2 * std::sqrt(ranked[i].variance_of_mean);
        if (i == 0 || at_least > ranked[0].mean - 0.4 * view.contrast) view.microphones.push_back(ranked[i].microphone);
    }
    return view;
}

bool is_paired(const Pairing& pairing, std::size_t camera) {
    return std::ranges::count(pairing.shots, camera, &Pairing::Shot::camera) > 0;
}

/// A camera that is nobody's and favours the least, unless it is plainly a second angle on one talker. Failing that,
/// one that shows everybody who is seen at all.
std::optional<std::size_t> find_wide(std::span<const View> views, const Pairing& pairing) {
    const double sharpest = std::ranges::max(views, {}, &View::contrast).contrast;
    std::optional<std::size_t> wide;
    std::tuple<bool, bool, double, double> best;
    for (const View& view : views) {
        const bool spare = !is_paired(pairing, view.camera);
        const bool is_close_up = view.close_up && view.contrast > 0.6 * sharpest;
        const bool shows_all =
            view.microphones.size() > 1 &&
            std::ranges::all_of(pairing.shots, [&](const Pairing::Shot& shot) { return view.shows(shot.microphone); });
        if (!shows_all && (!spare || is_close_up)) continue;
        const std::tuple merit(shows_all, spare, -view.contrast, view.recorded_s);
        if (wide && merit <= best) continue;
        wide = view.camera;
        best = merit;
    }
    return wide;
}

}  // namespace

std::vector<Stretch> stretches_to_watch(std::span<const audio::Speech> speech, std::span<const Stretch> recorded,
                                        Round round) {
    std::vector<Stretch> chosen;
    for (const auto& [microphone, solos] : find_solos(speech)) {
        std::vector<Stretch> parts;
        for (const Stretch solo : solos) {
            auto take = std::ranges::upper_bound(recorded, solo.start_s, {}, &Stretch::end_s);
            for (; take != recorded.end() && take->start_s < solo.end_s; ++take) {
                divide({std::max(solo.start_s, take->start_s), std::min(solo.end_s, take->end_s)}, 2, parts);
            }
        }
        // A twentieth of a long shoot is cheap to decode, and real people need more looking at than a short one gives.
        const std::size_t count = std::min(parts.size(), std::clamp<std::size_t>(parts.size() / 20, 12, 60));
        for (std::size_t i = 0; i < count; ++i) {
            if ((i % 3 == 0) == (round == Round::first))
                chosen.push_back(parts[(2 * i + 1) * parts.size() / (2 * count)]);
        }
    }
    std::ranges::sort(chosen, {}, &Stretch::start_s);
    return chosen;
}

bool is_pairing_plain(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras) {
    constexpr double sure_deviations = 4;
    const auto solos = find_solos(speech);
    std::set<std::size_t> shown;
    double faintest = std::numeric_limits<double>::infinity();
    std::vector<View> spare;
    for (std::size_t i = 0; i < cameras.size(); ++i) {
        if (cameras[i].motion.empty()) continue;
        const View view = find_view(i, cameras[i], solos);
        if (view.close_up && view.deviations > sure_deviations && shown.insert(view.microphones.front()).second) {
            faintest = std::min(faintest, view.contrast);
        } else {
            spare.push_back(view);
        }
    }
    if (shown.size() < solos.size() || spare.size() > 1) return false;
    return spare.empty() || (spare[0].deviations > 0 && spare[0].contrast < faintest / 2);
}

Pairing pair_cameras(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras, Pairing given) {
    const auto solos = find_solos(speech);
    std::vector<View> views;
    for (std::size_t i = 0; i < cameras.size(); ++i) {
        if (given.wide != i && !is_paired(given, i)) views.push_back(find_view(i, cameras[i], solos));
    }
    // The tightest shot of a talker comes first. A weak favourite may be chance, or the nearest person in a wide shot.
    std::ranges::stable_sort(views, std::greater{}, [](const View& view) {
        return view.contrast / static_cast<double>(std::max<std::size_t>(1, view.favoured));
    });
    Pairing pairing = std::move(given);
    for (const auto& [microphone, stretches] : solos) {
        if (microphone == nobody || std::ranges::count(pairing.shots, microphone, &Pairing::Shot::microphone) > 0)
            continue;
        const auto view = std::ranges::find_if(views, [m = microphone](const View& v) { return v.shows(m); });
        if (view != views.end()) pairing.shots.push_back({microphone, view->camera});
    }
    if (!pairing.wide && !views.empty()) pairing.wide = find_wide(views, pairing);
    for (const View& view : views) {
        if (!view.close_up || view.camera == pairing.wide || is_paired(pairing, view.camera)) continue;
        const auto first = std::ranges::find(pairing.shots, view.microphones.front(), &Pairing::Shot::microphone);
        if (first != pairing.shots.end() && !first->given) pairing.shots.push_back({first->microphone, view.camera});
    }
    return pairing;
}

}  // namespace fieldloom::room
