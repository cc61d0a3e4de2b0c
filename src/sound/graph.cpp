#include "fieldloom/sound/graph.hpp"

#include "fieldloom/core/module.hpp"

namespace fieldloom::sound {

std::unique_ptr<Graph> connect() {
    void* entry = core::load_entry("pipewire", "fieldloom_connect_pipewire", "live sound");
    return std::unique_ptr<Graph>(reinterpret_cast<decltype(&fieldloom_connect_pipewire)>(entry)());
}

}  // namespace fieldloom::sound
