#pragma once

#include <memory>

#include "fieldloom/fusion/ear.hpp"
#include "fieldloom/fusion/marker_placer.hpp"

namespace fieldloom::fusion {

/// Pictures and sound in, findings out. It reads no clock, and its memory is bounded. One thread at a time.
class Fuser {
public:
    Fuser(std::vector<CameraSetup> cameras, double marker_m);

    /// Each camera's frames in order.
    void see(std::size_t camera, const Shot& shot) { eyes_[camera].see(shot, *finder_); }
    /// Starts to listen anew, and forgets the voices. Their ids are not given again.
    Ear& listen(ListeningSetup setup);
    void stop_listening();
    /// Null while it does not listen.
    Ear* ear() { return ear_.get(); }

    /// All that holds at that time. Call it once each `step_s`.
    Field conclude(double time_s);

private:
    void add_sensors(Field& field) const;
    void add_surfaces(Field& field);
    void add_volume(Field& field);

    std::vector<Eye> eyes_;
    std::unique_ptr<vision::MarkerFinder> finder_;
    MarkerPlacer placer_;
    std::unique_ptr<Ear> ear_;
    int next_voice_ = 0;
    std::map<std::string, Finding> surfaces_;  ///< By marker.
    Volume volume_;
    std::size_t steps_ = 0;
};

/// The camera that shows a place best: largest, and clear of the picture's edges. Empty if none does.
std::optional<std::size_t> best_camera(std::span<const CameraSetup> cameras, glm::dvec3 place);

}  // namespace fieldloom::fusion
