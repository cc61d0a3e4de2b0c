#pragma once

#include "fieldloom/audio/sync/delay_tracker.hpp"

namespace fieldloom::audio {

/// Sharpens a lag that is good to 50 ms into a lock, using A's sound between two times a few seconds apart.
/// Frames short enough that drift cannot smear them are correlated, then stacked along every drift up to
/// 1,100 ppm. The seed is the stack's highest peak, whether or not that means anything; see its significance.
Seed find_seed(const Signal& a, const Signal& b, double from_s, double to_s, double rough_lag_s);

}  // namespace fieldloom::audio
