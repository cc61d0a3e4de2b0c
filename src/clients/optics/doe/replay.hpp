#pragma once

#include "fieldloom/optics/look/painter.hpp"

namespace fieldloom::clients::optics::doe {

/// Spares the experiment tracing one picture five times over. Pixels come from a finished picture of the same shot,
/// except for a share that is traced anew, in runs as the order lists them, to show that the order changes none.
class Replay final : public fieldloom::optics::Painter {
public:
    /// The painter outlives it.
    Replay(Painter& painter, double retraced_percent) : painter_(painter), retraced_share_(retraced_percent / 100) {}

    /// `finished` lasts until the next call. Without one, all is traced.
    void begin_frame(const fieldloom::optics::Picture* finished);
    /// Since begin_frame().
    std::size_t traced_pixels() const { return traced_pixels_; }

    void paint(const fieldloom::optics::Shot& shot, std::span<const std::uint32_t> pixels,
               fieldloom::optics::Picture& picture) override;
    std::shared_ptr<const fieldloom::optics::CpuTracer> cpu_tracer() const override { return painter_.cpu_tracer(); }

private:
    Painter& painter_;
    double retraced_share_;
    double owed_pixels_ = 0;  ///< It carries over, so each frame and order has other runs traced.
    const fieldloom::optics::Picture* finished_ = nullptr;
    std::size_t traced_pixels_ = 0;
};

}  // namespace fieldloom::clients::optics::doe
