#include "fieldloom/optics/look/camera.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

namespace fieldloom::optics {
namespace {

using Numbers = std::array<double, 10>;

/// The zoom goes by its logarithm, so that no overshoot leaves the possible angles.
Numbers numbers_of(const Camera& camera) {
    const glm::dvec3 up = glm::normalize(camera.up);
    return {camera.position.x,
            camera.position.y,
            camera.position.z,
            camera.look_at.x,
            camera.look_at.y,
            camera.look_at.z,
            up.x,
            up.y,
            up.z,
            std::log(std::tan(glm::radians(camera.fov_degrees) / 2))};
}

/// Thomas's elimination.
std::vector<double> second_derivatives(const std::vector<CameraKey>& keys, const std::vector<double>& values) {
    std::vector<double> bends(keys.size());
    std::vector<double> upper(keys.size());
    for (std::size_t key = 1; key + 1 < keys.size(); ++key) {
        const double before = keys[key].time - keys[key - 1].time;
        const double after = keys[key + 1].time - keys[key].time;
        const double kink = (values[key + 1] - values[key]) / after - (values[key] - values[key - 1]) / before;
        const double pivot = 2 * (before + after) - before * upper[key - 1];
        upper[key] = after / pivot;
        bends[key] = (6 * kink - before * bends[key - 1]) / pivot;
    }
    for (std::size_t key = keys.size() - 1; key-- > 1;) bends[key] -= upper[key] * bends[key + 1];
    return bends;
}

}  // namespace

CameraPath::CameraPath(std::vector<CameraKey> keys) : keys_(std::move(keys)), values_(Numbers().size()) {
    for (const CameraKey& key : keys_) {
        const Numbers numbers = numbers_of(key.camera);
        for (std::size_t number = 0; number < numbers.size(); ++number) values_[number].push_back(numbers[number]);
    }
    for (const std::vector<double>& values : values_) bends_.push_back(second_derivatives(keys_, values));
}

double CameraPath::time_at(double share) const {
    return std::lerp(keys_.front().time, keys_.back().time, share);
}

std::size_t CameraPath::key_before(double time) const {
    const auto later = std::ranges::upper_bound(keys_, time, {}, &CameraKey::time);
    return std::max<std::ptrdiff_t>(later - keys_.begin(), 1) - 1;
}

Camera CameraPath::at(double time) const {
    Camera camera = keys_.front().camera;
    if (keys_.size() == 1) return camera;
    const std::size_t key = std::min(key_before(time), keys_.size() - 2);
    const double span = keys_[key + 1].time - keys_[key].time;
    const double gone = (time - keys_[key].time) / span;
    const double left = 1 - gone;
    Numbers now{};
    Numbers rate{};
    for (std::size_t number = 0; number < now.size(); ++number) {
        const double* value = &values_[number][key];
        const double* bend = &bends_[number][key];
        now[number] = std::lerp(value[0], value[1], gone) -
                      gone * left * ((1 + left) * bend[0] + (1 + gone) * bend[1]) * span * span / 6;
        rate[number] = (value[1] - value[0]) / span +
                       ((3 * gone * gone - 1) * bend[1] - (3 * left * left - 1) * bend[0]) * span / 6;
    }
    camera.position = {now[0], now[1], now[2]};
    camera.look_at = {now[3], now[4], now[5]};
    camera.up = {now[6], now[7], now[8]};
    camera.fov_degrees = 2 * glm::degrees(std::atan(std::exp(now[9])));
    camera.travel = {rate[0], rate[1], rate[2]};
    return camera;
}

}  // namespace fieldloom::optics
