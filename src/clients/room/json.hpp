#pragma once

#include <nlohmann/json.hpp>
#include <string>

// Heavy: include it only where JSON is made.
namespace fieldloom::clients::room {

using Json = nlohmann::ordered_json;

/// JSON must be UTF-8, which a file's name need not be: stray bytes become U+FFFD.
inline std::string json_text(const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace fieldloom::clients::room
