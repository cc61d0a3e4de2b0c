#include "fieldloom/clients/rig/field/stored_field.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/message_pack.hpp"

namespace fieldloom::clients::rig {

core::Value read_field(const std::filesystem::path& path) {
    using Json = nlohmann::json;
    const std::filesystem::path file = is_directory(path) ? path / "field.json" : path;
    if (!exists(file)) {
        throw core::BadInput(fmt::format("cannot read {}; a rig with a [field] table records one", file.string()));
    }
    const std::string text = core::read_input(file, 64);
    const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 16; };
    const Json json = Json::parse(text, is_shallow, false);
    if (!json.is_object() || json.value("format", Json()) != 1 || !json.contains("claims")) {
        throw core::BadInput(fmt::format("{} is not a field in format 1", file.string()));
    }
    std::string packed;
    Json::to_msgpack(json, packed);
    return core::from_message_pack(packed);
}

}  // namespace fieldloom::clients::rig
