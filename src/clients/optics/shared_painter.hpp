#pragma once

#include "fieldloom/optics/look/painter.hpp"
#include "fieldloom/ranks/ranks.hpp"

namespace fieldloom::clients::optics {

/// The leading rank's painter when a picture's tiles are shared out. The others only paint what they are sent, so the
/// order is decided in one place, and is that of a single process.
class SharedPainter final : public fieldloom::optics::Painter {
public:
    SharedPainter(ranks::Ranks& ranks, Painter& own) : ranks_(ranks), own_(own) {}

    void paint(const fieldloom::optics::Shot& shot, std::span<const std::uint32_t> pixels,
               fieldloom::optics::Picture& picture) override;
    double gpu_seconds() const override { return own_.gpu_seconds(); }
    std::shared_ptr<const fieldloom::optics::CpuTracer> cpu_tracer() const override { return own_.cpu_tracer(); }

    /// Ends paint_for_leader() on the other ranks.
    void dismiss();

private:
    ranks::Ranks& ranks_;
    Painter& own_;
};

/// What every other rank does meanwhile.
void paint_for_leader(ranks::Ranks& ranks, fieldloom::optics::Painter& painter);

}  // namespace fieldloom::clients::optics
