#pragma once

#include <memory>
#include <string>

#include "fieldloom/gpu/device.hpp"
#include "fieldloom/host/text_image.hpp"
#include "fieldloom/live/input.hpp"

namespace fieldloom::live {

/// The one window. It belongs to the main thread.
class Window {
public:
    virtual ~Window() = default;

    /// Adds the extensions that drawing here needs.
    virtual void prepare(gpu::DeviceSetup& setup) const = 0;
    virtual void* make_surface(void* instance) const = 0;
    virtual int refresh_hz() const = 0;
    /// As host::set_text() does, in the program's own font.
    virtual host::TextImage set_text(std::string_view text, float size_px, std::uint32_t width_px) const = 0;

    /// The result lasts until the next call.
    virtual const Input& poll() = 0;
    virtual bool minimised() const = 0;
    virtual bool closed() const = 0;
};

/// The size is in points. Throws core::Failure if there is no display. GLFW and Pango are in a module that this loads.
std::unique_ptr<Window> open_window(const std::string& title, glm::ivec2 size);

}  // namespace fieldloom::live

/// That module's entry point.
extern "C" [[gnu::visibility("default")]] void fieldloom_open_window(const std::string& title, glm::ivec2 size,
                                                                     std::unique_ptr<fieldloom::live::Window>& window);
