#pragma once

#include <functional>

#include "fieldloom/bus/consumer.hpp"

namespace fieldloom::obs {

struct FeedSetup {
    std::string bus = bus::default_name;
    std::string camera;  ///< Empty for the program.
    bool avoids_images = false;
    bus::Request introduction;  ///< Its application and plugin.
};

/// Brings a bus's pictures into two OpenGL textures, by turns, so that one is always whole. It knows nothing of OBS.
/// Every call, the destructor too, needs the same EGL context to be current, and leaves its bindings as they were.
class PictureFeed {
public:
    /// Gives the name of texture 0 or 1, made with four 8-bit channels of that size, or 0 if that cannot be done.
    using Textures = std::function<unsigned(std::size_t, bus::Size)>;

    PictureFeed(FeedSetup setup, Textures textures);
    ~PictureFeed();
    PictureFeed(const PictureFeed&) = delete;

    /// Once for each frame of the consumer, with that frame's time.
    void update(double time_s);

    struct Shown {
        std::size_t texture = 0;
        bus::Size size;
        std::uint64_t frame = 0;
    };

    /// Empty while there is no producer, or it has stopped sending.
    const std::optional<Shown>& shown() const { return shown_; }
    /// A sentence for the user: which transport is in use and why, or what is missing.
    std::string status() const;
    /// Those of the last producer that was found.
    const std::vector<std::string>& cameras() const { return cameras_; }

private:
    std::optional<bus::Request> choose(const bus::Catalogue& catalogue);
    bool start_copy(const bus::Claim& claim, unsigned texture);
    void finish_copy(double time_s);

    FeedSetup setup_;
    Textures textures_;
    bus::Consumer consumer_;
    std::vector<std::string> cameras_;
    double found_s_ = 0;  ///< When a producer was last there.
    bool lacks_camera_ = false;
    bool has_import_failed_ = false;
    std::optional<bus::Claim> copying_;
    void* fence_ = nullptr;
    std::size_t spare_texture_ = 0;
    std::optional<Shown> shown_;
    double shown_since_s_ = 0;
};

}  // namespace fieldloom::obs
