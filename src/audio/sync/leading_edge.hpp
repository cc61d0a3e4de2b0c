#pragma once

#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// By how much sudden sounds begin later in B than one path's delays say. Whatever a room and a phone's limiter do
/// afterwards, the first arrival is the direct one. Good to about 0.1 ms; empty unless several sounds agree.
std::optional<double> compare_leading_edges(const TrackPair& pair, std::span<const Delay> delays, std::size_t path);

/// Its two steps, for live devices: one frame's reading, if it holds a sudden sound, and what several agree on.
std::optional<double> edge_lateness_s(const Signal& a, const Signal& b, const Delay& delay);
std::optional<double> agreed_lateness_s(const std::vector<double>& lateness_s);

}  // namespace fieldloom::audio
