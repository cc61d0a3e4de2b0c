#include "fieldloom/sound/cycle_counter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fieldloom::sound {

CycleCount CycleCounter::count(const DriverClock& now) noexcept {
    const std::optional<DriverClock> before = std::exchange(last_, now);
    if (!before) return count_;
    const std::int64_t advance = now.position - before->position;
    // Where the quantum changes, drivers differ in which of the two they add.
    const bool follows = advance == before->frames || advance == now.frames;
    const bool is_countable = follows || (advance >= 0 && now.frames == before->frames);
    // A sound card that overruns loses time but does not count it.
    const double unaccounted_s = now.time_s - before->time_s - static_cast<double>(advance) / now.sample_rate;
    const double allowed_s = std::max(0.002, 1.0 * std::max(now.frames, before->frames) / now.sample_rate);

    if (now.driver != before->driver || now.sample_rate != before->sample_rate || !is_countable ||
        std::abs(unaccounted_s) > allowed_s) {
        count_ = {.frame = 0, .epoch = count_.epoch + 1};
    } else if (advance == 0) {
        return {count_.frame, count_.epoch, !std::exchange(count_.doubtful, false)};
    } else {
        count_.frame += follows ? before->frames : advance;
        count_.doubtful = !follows;
    }
    return count_;
}

}  // namespace fieldloom::sound
