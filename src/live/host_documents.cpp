#include "fieldloom/live/host_documents.hpp"

#include "fieldloom/core/text.hpp"
#include "fieldloom/live/orbit.hpp"

namespace fieldloom::live {

void declare_host_documents(core::Documents& documents) {
    documents.declare(Orbit::schema());
    documents.declare({.type = "clock", .fields = {{"time", 0.0, 0, 1e12}}});
    documents.declare({.type = "settings", .fields = {{"mute", false}, {"grid", true}, {"panel", ""}}});
    documents.declare({.type = "telemetry",
                       .fields = {{"frame", 0},
                                  {"frame_ms", 0.0},
                                  {"size", core::Value::List{0, 0}},
                                  {"device", ""},
                                  {"process", 0},
                                  {"pointed", ""},
                                  {"loads", 0},
                                  {"refusals", 0},
                                  {"swap_ms", 0.0},
                                  {"shader_builds", 0},
                                  {"requested", 0},
                                  {"dispatched", 0},
                                  {"truncated", 0},
                                  {"invalid", 0},
                                  {"problem", ""}},
                       .read_only = true,
                       .saved = false});
}

std::string as_field_text(std::string_view text) {
    return std::string(core::utf8_start(text.substr(0, text.find('\n')), 256));
}

}  // namespace fieldloom::live
