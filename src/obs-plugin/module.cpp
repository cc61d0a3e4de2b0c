#include "fieldloom/bus/plugin_stamp.hpp"
#include "fieldloom/obs-plugin/sources.hpp"

OBS_DECLARE_MODULE()

MODULE_EXPORT const char* obs_module_description() {
    return "The program, the cameras and the stems of Fieldloom";
}

bool obs_module_load() {
    for (const obs_source_info& info : {fieldloom::obs::program_source(), fieldloom::obs::stem_source()}) {
        obs_register_source(&info);
    }
    return true;
}

extern "C" EXPORT const fieldloom::bus::PluginStamp fieldloom_stamp{.obs_version = LIBOBS_API_VER};

namespace fieldloom::obs {

bus::Request introduction() {
    const char* path = obs_get_module_binary_path(obs_current_module());
    return {.application = bus::Text::of(std::string("OBS ") + obs_get_version_string()),
            .plugin = bus::Text::of(path != nullptr ? path : "")};
}

void Panel::show(std::string status, std::vector<Choice> choices) {
    {
        const std::scoped_lock lock(mutex_);
        if (status == status_ && choices == choices_) return;
        if (status != status_) blog(LOG_INFO, "[fieldloom] '%s': %s", obs_source_get_name(source_), status.c_str());
        status_ = std::move(status);
        choices_ = std::move(choices);
    }
    obs_source_update_properties(source_);
}

obs_properties_t* Panel::properties(Panel* panel, const char* list_key, const char* list_label) {
    obs_properties_t* properties = obs_properties_create();
    obs_property_t* list =
        obs_properties_add_list(properties, list_key, list_label, OBS_COMBO_TYPE_LIST, OBS_COMBO_FORMAT_STRING);
    obs_properties_add_text(properties, "bus", "Bus", OBS_TEXT_DEFAULT);
    if (panel == nullptr) return properties;
    guarded([&] {
        // OBS replaces a stored choice that is not in the list, as when Fieldloom is not running.
        obs_data_t* settings = obs_source_get_settings(panel->source_);
        const std::string stored = obs_data_get_string(settings, list_key);
        obs_data_release(settings);
        bool is_listed = false;
        const std::scoped_lock lock(panel->mutex_);
        for (const Choice& choice : panel->choices_) {
            obs_property_list_add_string(list, choice.label.c_str(), choice.key.c_str());
            is_listed |= choice.key == stored;
        }
        if (!is_listed) obs_property_list_add_string(list, (stored + " (absent)").c_str(), stored.c_str());
        // The label is rich text, and a name from the bus must stay text in it.
        std::string label = "<span>";
        for (const char letter : panel->status_) {
            label += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
        }
        obs_properties_add_text(properties, "status", (label + "</span>").c_str(), OBS_TEXT_INFO);
    });
    return properties;
}

}  // namespace fieldloom::obs
