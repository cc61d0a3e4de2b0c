#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fieldloom::audio {

/// A sixth of an octave of a path.
struct ResponsePoint {
    double hz = 0;
    double gain_db = 0;        ///< From the loudspeaker's samples to the microphone's, echoes included.
    double group_delay_s = 0;  ///< Of the first few milliseconds of sound, beyond the path's delay.
    double snr_db = 0;         ///< Of the measurement.
};

struct FrequencyBand {
    double low_hz = 0;
    double high_hz = 0;
};

/// The way from one loudspeaker to one microphone.
struct PathCalibration {
    std::string loudspeaker;
    std::string source;
    int channel = 0;     ///< Among those that the source keeps.
    double delay_s = 0;  ///< From the loudspeaker's timestamps to the source's: the flight and both hidden latencies.
    double uncertainty_s = 0;  ///< One standard deviation, of the sound and the timestamps together.
    double drift_ppm = 0;      ///< Positive when the source runs faster than the loudspeaker.
    bool inverted = false;
    std::vector<ResponsePoint> response;  ///< Rising in frequency.
    std::vector<FrequencyBand> usable_bands;
};

struct CameraCalibration {
    std::string source;
    /// From light to the picture's timestamp, less that from sound to the reference's. Take it off the timestamps.
    double latency_s = 0;
    double uncertainty_s = 0;
    int flashes = 0;
};

/// A camera's lens and place, as vision::Camera has them.
struct CameraPose {
    std::string source;
    int width = 0;
    int height = 0;
    std::array<double, 5> lens{};
    std::array<double, 3> position{};
    std::array<double, 9> axes{};
    double error_px = 0;
};

/// What `calibrate` measured of a rig.
struct RigCalibration {
    std::string id;  ///< When it was made, as 20270102-153000, so that later ones sort last.
    std::vector<PathCalibration> paths;
    std::vector<CameraCalibration> cameras;
    std::vector<CameraPose> poses;

    /// The source's path with the widest usable bands. Both are null if there is none.
    const PathCalibration* path_to(std::string_view source) const;
    const CameraCalibration* camera(std::string_view source) const;
};

/// For studio.toml it is studio.calibrations, which holds a folder for each id with calibration.json and the plots.
std::filesystem::path calibrations_of(const std::filesystem::path& rig);

/// Takes a calibration.json or its folder. Throws core::BadInput, naming the file and what is wrong.
RigCalibration read_calibration(const std::filesystem::path& path);

/// The rig's calibration with that id, which must exist. With no id it is the latest, if there is any.
std::optional<RigCalibration> load_calibration(const std::filesystem::path& rig, std::string_view id);

std::string to_json(const RigCalibration& calibration);

}  // namespace fieldloom::audio
