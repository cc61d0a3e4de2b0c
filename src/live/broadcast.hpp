#pragma once

#include <filesystem>

#include "fieldloom/host/frame_loop.hpp"
#include "fieldloom/host/publisher.hpp"

namespace fieldloom::live {

/// A hosted client on the program bus. Its room time follows the wall clock: a stall that the world skips is a gap in
/// the sound, and what comes after it is still in step.
class Broadcast {
public:
    /// `program` is a view of the loop. An empty `receipt` means none.
    Broadcast(const std::string& bus, host::FrameLoop& loop, render::View& program, std::filesystem::path receipt);

    render::View& view() { return view_; }

    /// For each frame, in this order. The world moves on by `step_s`, and has lost `skipped_s` before it.
    void begin_frame(double step_s, double skipped_s);
    void play(std::span<const float> stereo);
    void show(const host::Tally& tally);

    void write_receipt(const host::Tally& tally) const;

private:
    host::FrameLoop& loop_;
    render::View& view_;
    std::filesystem::path receipt_;
    host::Publisher publisher_;
    double room_s_ = 0;
    double step_s_ = 0;
    std::int64_t next_frame_ = 0;
    double next_receipt_s_ = 0;
};

}  // namespace fieldloom::live
