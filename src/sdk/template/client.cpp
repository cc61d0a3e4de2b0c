// A first client. Run `fieldloom watch .`, then edit this file or shaders/world.glsl, and save.
#include "fieldloom/sdk/client.hpp"

using namespace fieldloom;

class Client {
public:
    explicit Client(sdk::Setup& setup) : pattern_(setup.assets.texture("assets/pattern.png")) {
        // A document outlives reloads and restarts. Each number with a range gets a slider.
        setup.documents.declare({.type = "pebble",
                                 .fields = {{"label", "Pebble"},
                                            {"position", sdk::to_value({0, 1.2, 0}), -1000, 1000},
                                            {"ripple", 0.4, 0, 1},
                                            {"shine", 0.6, 0, 1}}});
        if (setup.fresh) setup.documents.put("settings", {{"panel", "pebble"}});
    }

    void frame(sdk::Turn& turn) {
        const core::Value& pebble = turn.documents["pebble"];
        const auto ripple = static_cast<float>(pebble["ripple"].number());
        const auto shine = static_cast<float>(pebble["shine"].number());
        const glm::vec2 pointer = turn.pointer.position;

        turn.frame.resources.push_back(evidence::shader_resource("world", "shaders/world.glsl"));
        turn.frame.resources.push_back(pattern_);
        turn.frame.claims.push_back(
            {.id = "pebble",
             .resource = "world",
             .encoding = evidence::Encoding::distance,
             .center = sdk::to_vector(pebble["position"]),
             .size = glm::vec3(2.4F),
             .color = {1.0F, 0.45F, 0.15F},
             .distance = {.values = {ripple, shine, pointer.x, pointer.y}, .texture = pattern_.key}});
        turn.handles.push_back({.claim = "pebble", .document = "pebble"});
        turn.glow = 0.15F;
    }

private:
    evidence::Resource pattern_;
};

FIELDLOOM_CLIENT(Client)
