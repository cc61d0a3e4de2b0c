#include "fieldloom/audio/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"

namespace fieldloom::audio {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResponsePoint, hz, gain_db, group_delay_s, snr_db)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrequencyBand, low_hz, high_hz)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathCalibration, loudspeaker, source, channel, delay_s, uncertainty_s, drift_ppm,
                                   inverted, response, usable_bands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CameraCalibration, source, latency_s, uncertainty_s, flashes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CameraPose, source, width, height, lens, position, axes, error_px)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RigCalibration, id, paths, cameras, poses)

namespace {

namespace fs = std::filesystem;

constexpr const char* file_name = "calibration.json";
constexpr double longest_delay_s = 10;

double usable_octaves(const PathCalibration& path) {
    double octaves = 0;
    for (const FrequencyBand& band : path.usable_bands) octaves += std::log2(band.high_hz / band.low_hz);
    return octaves;
}

bool is_orthonormal(const std::array<double, 9>& axes) {
    for (std::size_t a = 0; a < 9; a += 3) {
        for (std::size_t b = 0; b <= a; b += 3) {
            const double product = axes[a] * axes[b] + axes[a + 1] * axes[b + 1] + axes[a + 2] * axes[b + 2];
            if (!(std::abs(product - (a == b ? 1 : 0)) < 1e-3)) return false;
        }
    }
    return true;
}

void check(const RigCalibration& calibration, const fs::path& file) {
    const auto require = [&](bool holds, std::string_view source, std::string_view what) {
        if (!holds) throw core::BadInput(fmt::format("{}: for \"{}\", {}", file.string(), source, what));
    };
    for (const PathCalibration& path : calibration.paths) {
        require(std::abs(path.delay_s) <= longest_delay_s, path.source, "delay_s must be within 10 s");
        double below_hz = 0;
        for (const ResponsePoint& point : path.response) {
            require(point.hz > below_hz, path.source, "the response must rise in frequency from above 0 Hz");
            require(std::abs(point.gain_db) <= 400, path.source, "gain_db must be within 400 dB");
            below_hz = point.hz;
        }
        for (const FrequencyBand& band : path.usable_bands) {
            require(band.low_hz > 0 && band.high_hz > band.low_hz, path.source, "a band needs 0 < low_hz < high_hz");
        }
    }
    for (const CameraPose& pose : calibration.poses) {
        const auto is_side = [](int pixels) { return pixels >= 16 && pixels <= 8192 && pixels % 2 == 0; };
        require(is_side(pose.width) && is_side(pose.height), pose.source, "the size must be even, from 16 to 8192");
        require(pose.lens[0] >= 1, pose.source, "the focal length must be at least a pixel");
        const auto is_ordinary = [](double value) { return std::abs(value) <= 1e6; };
        require(std::ranges::all_of(pose.lens, is_ordinary) && std::ranges::all_of(pose.position, is_ordinary) &&
                    is_ordinary(pose.error_px),
                pose.source, "a number of its lens, position or error is over a million");
        require(is_orthonormal(pose.axes), pose.source, "the axes must be unit vectors at right angles");
        require(std::ranges::count(calibration.poses, pose.source, &CameraPose::source) == 1, pose.source,
                "there are two poses");
    }
    for (const CameraCalibration& camera : calibration.cameras) {
        require(std::abs(camera.latency_s) <= longest_delay_s, camera.source, "latency_s must be within 10 s");
    }
}

}  // namespace

const PathCalibration* RigCalibration::path_to(std::string_view source) const {
    const PathCalibration* best = nullptr;
    for (const PathCalibration& path : paths) {
        if (path.source == source && (best == nullptr || usable_octaves(path) > usable_octaves(*best))) best = &path;
    }
    return best;
}

const CameraCalibration* RigCalibration::camera(std::string_view source) const {
    const auto found = std::ranges::find(cameras, source, &CameraCalibration::source);
    return found == cameras.end() ? nullptr : &*found;
}

fs::path calibrations_of(const fs::path& rig) {
    return fs::path(rig).replace_extension(".calibrations");
}

RigCalibration read_calibration(const fs::path& path) {
    const fs::path file = fs::is_directory(path) ? path / file_name : path;
    const std::string text = core::read_input(file, 16);
    try {
        const auto json = nlohmann::json::parse(text);
        if (json.at("format") != 1) throw core::BadInput(fmt::format("{}: only format 1 is known", file.string()));
        auto calibration = json.get<RigCalibration>();
        check(calibration, file);
        return calibration;
    } catch (const nlohmann::json::exception& error) {
        const std::string_view what = error.what();
        throw core::BadInput(fmt::format("{}: {}", file.string(), what.substr(what.find(' ') + 1)));
    }
}

std::optional<RigCalibration> load_calibration(const fs::path& rig, std::string_view id) {
    const fs::path folder = calibrations_of(rig);
    std::vector<std::string> ids;
    std::error_code no_folder;
    for (const auto& entry : fs::directory_iterator(folder, no_folder)) {
        if (fs::exists(entry.path() / file_name)) ids.push_back(entry.path().filename());
    }
    if (id.empty()) return ids.empty() ? std::nullopt : std::optional(read_calibration(folder / std::ranges::max(ids)));
    if (std::ranges::find(ids, id) != ids.end()) return read_calibration(folder / id);
    throw core::BadInput(
        fmt::format("{} holds no calibration \"{}\"; {}", folder.string(), id,
                    ids.empty() ? "`fieldloom calibrate` makes one" : "the latest is " + std::ranges::max(ids)));
}

std::string to_json(const RigCalibration& calibration) {
    nlohmann::json json = calibration;
    json["format"] = 1;
    return json.dump(1) + "\n";
}

}  // namespace fieldloom::audio
