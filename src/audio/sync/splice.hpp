#pragma once

#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// One side of a jump in the lag: the lock, and a path heard there.
struct SpliceSide {
    Lock lock;
    const AcousticPath* path = nullptr;
};

/// Finds the moment, in A's time and to a few milliseconds where there is sound, until which the lag `before`
/// holds. If the lag falls, B missed what A heard next, and `after` holds from that much later.
double find_splice(const TrackPair& pair, const SpliceSide& before, const SpliceSide& after);

}  // namespace fieldloom::audio
