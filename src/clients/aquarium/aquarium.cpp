// A raymarched reef. It uses the public SDK alone, and keeps all of its state in documents.
#include <cmath>

#include "bodies.hpp"
#include "voices.hpp"

namespace fieldloom::aquarium {
namespace {

constexpr std::string_view body_prefix = "body";
constexpr std::string_view swim_prefix = "swim";
constexpr double easing_s = 0.3;

/// `swim/NAME` says how far `body/NAME` has got. It is apart so that a body's own document changes only when someone
/// changes it.
core::Schema swim_schema() {
    return {.type = std::string(swim_prefix),
            .fields = {{"swum", 0.0}, {"effort", 1.0}, {"cycles", 0.0}, {"signal", 0.0}, {"place", sdk::to_value({})}},
            .most = Body::schema().most,
            .read_only = true};
}

std::string twin_of(std::string_view key, std::string_view prefix) {
    return std::string(prefix).append(key.substr(prefix.size()));
}

class Aquarium {
public:
    explicit Aquarium(sdk::Setup& setup) {
        setup.documents.declare(Body::schema());
        setup.documents.declare(swim_schema());
        if (setup.fresh) stock(setup.documents);
    }

    static void frame(sdk::Turn& turn) {
        for (const std::string_view key : turn.documents.keys_of(swim_prefix)) {
            if (!turn.documents.all().contains(twin_of(key, body_prefix))) turn.documents.remove(key);
        }
        turn.frame.resources.push_back(evidence::shader_resource("reef", "shaders/aquarium.glsl"));
        for (const std::string_view key : turn.documents.keys_of(body_prefix)) live(key, turn);
        if (turn.frame.claims.empty()) turn.frame.claims.push_back(speck());
        soften(turn.sound);
        turn.glow = 0.16F;
    }

private:
    /// The water is drawn along with the bodies, so an empty aquarium needs one. It lies under the sand.
    static evidence::Claim speck() {
        evidence::Claim claim = claim_of({.species = Species::rock, .home = {0, -10, 0}}, 0, 0);
        claim.id = "speck";
        claim.resource = "reef";
        return claim;
    }

    static void live(std::string_view key, sdk::Turn& turn) {
        const Body body = Body::read(key, turn.documents[key]);
        const std::string swim_key = twin_of(key, swim_prefix);
        const core::Value& swim = turn.documents[swim_key];
        const double swum_s = swim["swum"].number();
        const float signal = signal_of(body, turn.frame.time_s);

        evidence::Claim& claim = turn.frame.claims.emplace_back(claim_of(body, swum_s, signal));
        claim.id = key;
        claim.resource = "reef";
        turn.handles.push_back({.claim = key, .document = key});

        // A body waits while it is held or its panel is open, and dawdles under the pointer.
        const bool waits = turn.pointer.held == key || turn.documents["settings"]["panel"].text() == key;
        const double wanted = waits ? 0 : turn.pointer.pointed == key ? 0.3 : 1;
        const double effort = std::lerp(wanted, swim["effort"].number(1), std::exp(-turn.step_s / easing_s));
        turn.documents.put(swim_key, {{"swum", swum_s + effort * body.speed * turn.step_s},
                                      {"effort", effort},
                                      {"cycles", sing(body, claim.center, swim["cycles"].number(), turn)},
                                      {"signal", signal},
                                      {"place", sdk::to_value(claim.center)}});
    }
};

}  // namespace
}  // namespace fieldloom::aquarium

FIELDLOOM_CLIENT(fieldloom::aquarium::Aquarium)
