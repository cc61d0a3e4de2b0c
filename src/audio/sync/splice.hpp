#pragma once

#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// One side of a jump in the lag: the lock, and a path heard there.
struct SpliceSide {
    Lock lock;
    const AcousticPath* path = nullptr;
};

struct Splice {
    double a_s = 0;
    bool replayed = false;  ///< The device with time to spare played the same sound twice, so nothing was lost.
};

/// Finds the moment, in A's time and to a few milliseconds where there is sound, until which the lag `before`
/// holds. If the lag falls, B missed what A heard next, and `after` holds from that much later.
Splice find_splice(const TrackPair& pair, const SpliceSide& before, const SpliceSide& after);

}  // namespace fieldloom::audio
