#define GLFW_INCLUDE_NONE
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>
// GLFW declares its Vulkan functions only after Vulkan's header.
#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <array>
#include <glm/common.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/gpu/swapchain.hpp"
#include "fieldloom/live/window.hpp"

namespace fieldloom::live {
namespace {

using Kind = InputEvent::Kind;

[[noreturn]] void fail() {
    const char* why = nullptr;
    glfwGetError(&why);
    throw core::Failure(fmt::format("cannot open a window ({}); --headless needs none", why != nullptr ? why : "GLFW"));
}

/// GLFW counts the pointer in the window's own units, which on some systems are not pixels.
glm::vec2 pixels_a_unit(GLFWwindow* window) {
    glm::ivec2 units;
    glm::ivec2 pixels;
    glfwGetWindowSize(window, &units.x, &units.y);
    glfwGetFramebufferSize(window, &pixels.x, &pixels.y);
    return glm::vec2(pixels) / glm::vec2(glm::max(units, 1));
}

class GlfwWindow final : public Window {
public:
    GlfwWindow(const std::string& title, glm::ivec2 size);
    ~GlfwWindow() override;
    GlfwWindow(const GlfwWindow&) = delete;
    GlfwWindow& operator=(const GlfwWindow&) = delete;

    void prepare(gpu::DeviceSetup& setup) const override;
    void* make_surface(void* instance) const override;
    int refresh_hz() const override;
    host::TextImage set_text(std::string_view text, float size_px, std::uint32_t width_px) const override {
        return host::set_text(text, size_px, width_px);
    }
    const Input& poll() override;
    bool minimised() const override { return glfwGetWindowAttrib(window_, GLFW_ICONIFIED) == GLFW_TRUE; }
    bool closed() const override { return glfwWindowShouldClose(window_) == GLFW_TRUE; }

private:
    static GlfwWindow& of(GLFWwindow* window);
    void listen();

    GLFWwindow* window_ = nullptr;
    Input input_;
};

GlfwWindow::GlfwWindow(const std::string& title, glm::ivec2 size) {
    if (glfwInit() == GLFW_FALSE) fail();
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    window_ = glfwCreateWindow(size.x, size.y, title.c_str(), nullptr, nullptr);
    if (window_ == nullptr) fail();
    glfwSetWindowUserPointer(window_, this);
    listen();
    host::add_fonts(core::program_prefix() / "share/fieldloom/fonts");
    host::set_text("0", 12, 12);  // Loads the font now, rather than in some later frame.
}

GlfwWindow::~GlfwWindow() {
    glfwTerminate();
}

GlfwWindow& GlfwWindow::of(GLFWwindow* window) {
    return *static_cast<GlfwWindow*>(glfwGetWindowUserPointer(window));
}

void GlfwWindow::listen() {
    glfwSetCursorPosCallback(window_, [](GLFWwindow* window, double x, double y) {
        of(window).input_.events.push_back({Kind::move, {x, y}});
    });
    glfwSetCursorEnterCallback(window_, [](GLFWwindow* window, int entered) {
        if (entered == GLFW_FALSE) of(window).input_.events.push_back({Kind::leave});
    });
    glfwSetMouseButtonCallback(window_, [](GLFWwindow* window, int button, int action, int modifiers) {
        constexpr std::array buttons{Button::left, Button::right, Button::middle};
        if (button >= std::ssize(buttons)) return;
        of(window).input_.events.push_back({.kind = action == GLFW_PRESS ? Kind::press : Kind::release,
                                            .button = buttons.at(button),
                                            .shift = (modifiers & GLFW_MOD_SHIFT) != 0,
                                            .alt = (modifiers & GLFW_MOD_ALT) != 0});
    });
    glfwSetScrollCallback(window_, [](GLFWwindow* window, double x, double y) {
        of(window).input_.events.push_back({Kind::scroll, {x, y}});
    });
    // Letters go by what the layout prints on the key, but walking by where the keys are.
    glfwSetKeyCallback(window_, [](GLFWwindow* window, int key, int scancode, int action, int /*modifiers*/) {
        if (action != GLFW_PRESS) return;
        const char* name = glfwGetKeyName(key, scancode);
        char letter = key == GLFW_KEY_ESCAPE ? escape_key : name != nullptr ? name[0] : '\0';
        // Some layouts give digits only with Shift.
        if (key >= GLFW_KEY_0 && key <= GLFW_KEY_9) letter = static_cast<char>('0' + key - GLFW_KEY_0);
        of(window).input_.events.push_back({.kind = Kind::key, .key = letter});
    });
    // A key that is pressed and let go within one frame still counts for that frame.
    glfwSetInputMode(window_, GLFW_STICKY_KEYS, GLFW_TRUE);
}

void GlfwWindow::prepare(gpu::DeviceSetup& setup) const {
    std::uint32_t count = 0;
    const char** names = glfwGetRequiredInstanceExtensions(&count);
    setup.instance_extensions.assign(names, names + count);
    setup.device_extensions.push_back(gpu::Swapchain::device_extension);
}

void* GlfwWindow::make_surface(void* instance) const {
    VkSurfaceKHR surface = nullptr;
    if (glfwCreateWindowSurface(static_cast<VkInstance>(instance), window_, nullptr, &surface) != VK_SUCCESS) fail();
    return surface;
}

int GlfwWindow::refresh_hz() const {
    GLFWmonitor* monitor = glfwGetPrimaryMonitor();
    const GLFWvidmode* mode = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr;
    return mode != nullptr && mode->refreshRate > 0 ? mode->refreshRate : 60;
}

const Input& GlfwWindow::poll() {
    input_.events.clear();
    glfwPollEvents();
    const glm::vec2 to_pixels = pixels_a_unit(window_);
    for (InputEvent& event : input_.events) {
        if (event.kind == Kind::move) event.amount *= to_pixels;
    }
    const auto held = [&](int key) { return glfwGetKey(window_, key) == GLFW_PRESS ? 1.0F : 0.0F; };
    input_.walk = {held(GLFW_KEY_D) - held(GLFW_KEY_A), held(GLFW_KEY_S) - held(GLFW_KEY_W)};
    input_.climb = held(GLFW_KEY_E) - held(GLFW_KEY_Q);
    glm::ivec2 size;
    glfwGetFramebufferSize(window_, &size.x, &size.y);
    input_.size = glm::max(size, 1);
    glfwGetWindowContentScale(window_, &input_.scale, nullptr);
    return input_;
}

}  // namespace
}  // namespace fieldloom::live

void fieldloom_open_window(const std::string& title, glm::ivec2 size,
                           std::unique_ptr<fieldloom::live::Window>& window) {
    window = std::make_unique<fieldloom::live::GlfwWindow>(title, size);
}
