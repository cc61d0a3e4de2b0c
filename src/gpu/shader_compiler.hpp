#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fieldloom/core/files.hpp"

namespace fieldloom::gpu {

/// A compute shader in GLSL. `#include "FILE"` looks beside the file that says it.
struct ShaderSource {
    std::filesystem::path main;
    std::map<std::string, std::filesystem::path> named;  ///< What `#include <NAME>` reads.
};

struct Compilation {
    std::vector<std::uint32_t> spirv;  ///< Empty if it failed,
    std::string errors;                ///< with a line of "FILE:LINE: MESSAGE" for each error.
    /// Every file that it read or looked for, as it was just before.
    std::map<std::filesystem::path, core::FileStamp> files;
};

/// Any thread may call.
Compilation compile_shader(const ShaderSource& source);

}  // namespace fieldloom::gpu
