#pragma once

#include <cstdint>
#include <optional>

namespace fieldloom::sound {

/// What PipeWire's driver says of a cycle.
struct DriverClock {
    std::uint32_t driver = 0;
    int sample_rate = 0;
    std::int64_t position = 0;
    int frames = 0;
    double time_s = 0;  ///< CLOCK_MONOTONIC.
};

struct CycleCount {
    std::int64_t frame = 0;   ///< Of its first frame. The cycles that we missed are counted.
    std::uint32_t epoch = 0;  ///< Rises whenever nobody can tell how many frames have passed.
    /// We woke so late that the buffers may still hold the cycle before, or we have had this one already.
    bool doubtful = false;
};

/// Counts a device's frames from its driver's clock.
class CycleCounter {
public:
    CycleCount count(const DriverClock& now) noexcept;

private:
    std::optional<DriverClock> last_;
    CycleCount count_;
};

}  // namespace fieldloom::sound
