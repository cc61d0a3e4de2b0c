#pragma once

#include <deque>
#include <mutex>

#include "fieldloom/clients/rig/field/sensors.hpp"
#include "fieldloom/clients/rig/live/program.hpp"
#include "fieldloom/fusion/fuser.hpp"
#include "fieldloom/fusion/inspect.hpp"
#include "fieldloom/room/live/tap.hpp"

namespace fieldloom::clients::rig {

/// Fuses a running room's pictures and stems, on a thread of its own so that the program never waits for it.
class FieldWatch {
public:
    /// Joins the engine's outputs. The rig and the engine must outlive it.
    FieldWatch(const room::Rig& rig, room::Engine& engine, audio::RigCalibration calibration);

    bool has_cameras() const { return !cameras_.empty(); }

    /// On the picture thread: takes the pictures of the program's last frame, and tells it which cameras show who
    /// speaks.
    void attend(Program& program);
    /// On the fusing thread: works through what has come, and steers the bed.
    void work();

    // Any thread may call these.
    std::shared_ptr<const fusion::Field> field() const;
    /// The latest of the fields that had the most findings.
    std::shared_ptr<const fusion::Field> fullest_field() const;
    core::Value document() const;

private:
    struct Frame {
        std::size_t camera = 0;
        fusion::Shot shot;
        Pixels pixels;
    };

    void choose_microphones(double start_s);
    void hear(const room::FinishedBlock& block);
    void conclude(double time_s);
    void tell_of_disputes(const fusion::Field& field);

    const room::Rig& rig_;
    room::Engine& engine_;
    audio::RigCalibration calibration_;
    std::vector<fusion::CameraSetup> cameras_;
    std::vector<Pixels> last_pictures_;
    room::Tap tap_;

    fusion::Fuser fuser_;
    TimedArray array_;
    std::string deafness_;  ///< Why the microphones can tell nothing.
    bool has_warned_ = false;
    int disputed_steps_ = 0;  ///< In a row, until it has been told.
    std::int64_t next_frame_ = 0;
    std::int64_t steps_ = 0;
    std::vector<std::vector<float>> channels_;

    mutable std::mutex mutex_;  ///< Guards the rest.
    std::deque<Frame> frames_;
    std::shared_ptr<const fusion::Field> field_ = std::make_shared<fusion::Field>();
    std::shared_ptr<const fusion::Field> fullest_ = field_;
    fusion::Ledger ledger_;
};

/// A camera's picture at the program's last frame, at its own size. The view lasts as long as the pixels, which are
/// null if there is none.
std::pair<Pixels, fusion::Shot> shot_of(Program& program, std::string_view camera, glm::ivec2 size);

}  // namespace fieldloom::clients::rig
