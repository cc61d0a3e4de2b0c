#include "fieldloom/clients/room/receipt.hpp"

#include <fstream>

#include "fieldloom/clients/room/json.hpp"

namespace fieldloom::clients::room {

std::vector<std::string> outputs_in_receipt(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    const std::filesystem::path path = folder / "receipt.json";
    if (std::error_code error; !is_regular_file(path, error)) return names;
    const Json receipt = Json::parse(std::ifstream(path), nullptr, false);
    if (!receipt.contains("outputs")) return names;
    for (const Json& output : receipt["outputs"]) {
        if (output.contains("file") && output["file"].is_string()) names.push_back(output["file"]);
    }
    return names;
}

}  // namespace fieldloom::clients::room
