#pragma once

#include <filesystem>
#include <string>

#include "fieldloom/core/value.hpp"

namespace fieldloom::live {

/// Starts a module on a copy of the documents in a child process, plays a few frames and stops it. Returns what it did
/// wrong, such as "hung in the client's frame", or nothing. An empty `root` means the module's own.
std::string try_module(const std::filesystem::path& module, const std::filesystem::path& root,
                       const core::Value::Map& saved);

/// The child's side.
int serve_trial(int argc, char** argv);

}  // namespace fieldloom::live
