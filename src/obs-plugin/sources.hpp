#pragma once

#include <obs-module.h>

#include <exception>
#include <mutex>

#include "fieldloom/bus/layout.hpp"

namespace fieldloom::obs {

obs_source_info program_source();
obs_source_info stem_source();

/// Says which OBS and which file of the plugin is asking.
bus::Request introduction();

/// What a source's properties show: a sentence on its state, and a list to choose from. Any thread may call.
class Panel {
public:
    struct Choice {
        std::string key;
        std::string label;

        bool operator==(const Choice&) const = default;
    };

    explicit Panel(obs_source_t* source) : source_(source) {}

    /// A new status goes to OBS's log, and an open dialog is redrawn.
    void show(std::string status, std::vector<Choice> choices);

    /// `panel` is null when OBS asks about the kind of source, rather than one of them.
    static obs_properties_t* properties(Panel* panel, const char* list_key, const char* list_label);

private:
    obs_source_t* source_;
    std::mutex mutex_;
    std::string status_;
    std::vector<Choice> choices_;
};

/// No exception may reach OBS.
template <class Work>
void guarded(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& problem) {
        blog(LOG_WARNING, "[fieldloom] %s", problem.what());
    }
}

}  // namespace fieldloom::obs
