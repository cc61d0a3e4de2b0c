#pragma once

#include <filesystem>

#include "fieldloom/render/view.hpp"

namespace fieldloom::live {

/// Of a picture in the BGRA layout.
void write_screenshot(const render::Picture& picture, const std::filesystem::path& png);

}  // namespace fieldloom::live
