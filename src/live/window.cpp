#include "fieldloom/live/window.hpp"

#include "fieldloom/core/module.hpp"

namespace fieldloom::live {

std::unique_ptr<Window> open_window(const std::string& title, glm::ivec2 size) {
    void* entry = core::load_entry("window", "fieldloom_open_window", "a window");
    std::unique_ptr<Window> window;
    reinterpret_cast<decltype(&fieldloom_open_window)>(entry)(title, size, window);
    return window;
}

}  // namespace fieldloom::live
