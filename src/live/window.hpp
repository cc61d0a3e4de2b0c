#pragma once

#include <string>

#include "fieldloom/gpu/device.hpp"
#include "fieldloom/live/input.hpp"

struct GLFWwindow;

namespace fieldloom::live {

/// The one window. It belongs to the main thread.
class Window {
public:
    /// The size is in points. Throws core::Failure if there is no display.
    Window(const std::string& title, glm::ivec2 size);
    ~Window();
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;

    /// Adds the extensions that drawing here needs.
    static void prepare(gpu::DeviceSetup& setup);
    void* make_surface(void* instance) const;
    static int refresh_hz();

    /// The result lasts until the next call.
    const Input& poll();
    bool minimised() const;
    bool closed() const;

private:
    static Window& of(GLFWwindow* window);
    void listen();

    GLFWwindow* window_ = nullptr;
    Input input_;
};

}  // namespace fieldloom::live
