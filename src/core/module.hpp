#pragma once

#include <filesystem>
#include <string_view>

namespace fieldloom::core {

/// Where the program keeps a module or a helper with that file name.
std::filesystem::path module_path(std::string_view file_name);

/// Loads the module NAME.so for good, and finds a function in it. Throws Failure, which says that `user` needs it.
void* load_entry(std::string_view name, const char* function, std::string_view user);

}  // namespace fieldloom::core
