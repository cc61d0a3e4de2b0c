#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fieldloom::clients::room {

/// The names of the files that a receipt.json in `folder` says were written there; none if there is no receipt.
std::vector<std::string> outputs_in_receipt(const std::filesystem::path& folder);

}  // namespace fieldloom::clients::room
