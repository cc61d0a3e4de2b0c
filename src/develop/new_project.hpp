#pragma once

#include <filesystem>

namespace fieldloom::develop {

/// Fills a new or empty folder with a client project that builds against this program's SDK.
void make_project(const std::filesystem::path& folder);

}  // namespace fieldloom::develop
