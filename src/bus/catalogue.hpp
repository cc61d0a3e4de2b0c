#pragma once

#include <memory>
#include <optional>
#include <span>

#include "fieldloom/bus/layout.hpp"
#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::bus {

/// "mix", "bed" or "stem/NAME".
std::string key_of(const Sound& sound);

/// A consumer's view of the Directory. Every size is copied once and checked, so nothing that the producer writes later
/// can lead a read astray. Any thread may call, and nothing waits.
class Catalogue {
public:
    /// Empty if the memory is no sound Directory.
    static std::optional<Catalogue> open(const core::Descriptor& memory);

    /// Whether it lists all that the producer has added.
    bool is_current() const;
    std::optional<Catalogue> renewed() const;

    /// Without the bus's name.
    const Setup& setup() const { return setup_; }
    /// Empty if the producer cannot share images.
    const std::optional<GpuIdentity>& gpu() const { return gpu_; }

    /// Empty before the first picture, and for the instant in which it changes.
    std::optional<ClockLine> clock() const;

    /// Frames of room time, from `first` up to `end`.
    struct Range {
        std::int64_t first = 0;
        std::int64_t end = 0;
    };

    /// Fills `samples` from `first_frame` on, and returns what the ring holds. The rest is silence.
    Range read(std::size_t sound, std::uint32_t channel, std::int64_t first_frame, std::span<float> samples) const;

    const SharedRing& ring(std::uint32_t feed, Transport transport) const;

private:
    std::shared_ptr<const Directory> directory_;
    Setup setup_;
    std::optional<GpuIdentity> gpu_;
    std::int64_t ring_frames_ = 0;
};

}  // namespace fieldloom::bus
