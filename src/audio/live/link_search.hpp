#pragma once

#include <memory>

#include "fieldloom/audio/live/live_link.hpp"

namespace fieldloom::audio {

/// Looks for sound that two tracks shared in their last seconds, within 50 ms of `expected`, and follows what it
/// finds through those seconds. Null unless the lock held.
std::unique_ptr<LiveLink> find_link_near(const RecentSound& a, const RecentSound& b, const Lock& expected,
                                         bool hears_calls);

/// The same at any lag that the tracks still hold, by their outlines.
std::unique_ptr<LiveLink> find_link_anywhere(const RecentSound& a, const RecentSound& b, double rate);

}  // namespace fieldloom::audio
