#pragma once

#include <array>
#include <string>
#include <vector>

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/evidence/lane_box.hpp"

namespace fieldloom::room {

/// The bridge's part for clocks. It carries numbers about sound and pictures, and never the samples.
class TimingBridge {
public:
    /// Takes a frame that only the other bridges have filled, so that constraint N belongs to observation N. Each
    /// pair gets a bar in `place` as a debug claim: as high as it is confident, in the colour of its kind. The claim's
    /// resource holds the clock offset, drift, uncertainty and confidence. An observation that names no payload
    /// stays an observation. What it adds lasts until the next call.
    void map(const evidence::Box& place, evidence::Frame& frame);

private:
    struct Record {
        std::string key;
        std::array<float, 4> numbers{};
    };

    std::vector<Record> records_;
};

}  // namespace fieldloom::room
