#pragma once

#include <vector>

#include "fieldloom/audio/time_map.hpp"
#include "fieldloom/room/live/lane.hpp"

namespace fieldloom::room {

/// The way that a stem has taken: its time map and its gaps. Anchors that lie on a straight line are left out, by
/// Bristol's swinging door, so that a steady clock adds next to nothing in a night. A map that still
/// outgrows `most_anchors` is made coarser.
class Course {
public:
    static constexpr std::size_t most_anchors = 8192;

    void add(const Milestone& milestone);

    /// `reached` is the end of the latest block.
    audio::TimeMap map(const Milestone& reached) const;
    void describe_gaps(const Milestone& reached, SourceStatus& status) const;

private:
    void extend(audio::Anchor anchor);
    void end_before(double source_s);
    void coarsen();

    audio::TimeMap map_;
    std::size_t anchors_ = 0;  ///< No fewer than it has.
    double tolerance_s_ = 0.5e-6;
    double shortest_gap_s_ = 0;  ///< That parted segments when it was last made coarser.
    double lowest_slope_ = 0;    ///< Of the lines from the last anchor but one that pass all points since.
    double highest_slope_ = 0;
    std::optional<double> gap_start_s_;
    std::vector<Gap> gaps_;  ///< The latest.
    std::uint64_t gap_count_ = 0;
    double gap_s_ = 0;
};

}  // namespace fieldloom::room
