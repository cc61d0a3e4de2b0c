#pragma once

#include "fieldloom/optics/schedule/live_prober.hpp"
#include "fieldloom/scene/optics/optics.hpp"
#include "fieldloom/sdk/client.hpp"
#include "fieldloom/sdk/flight.hpp"

namespace fieldloom::clients::scene {

/// Free flight through a scene with optics tables, and its diagnostic views. The flight is in the file's own axes and
/// lengths, and its view is 1 for the picture, 2 and up for the diagnostics, and 0 to go back to the file's camera.
class Tour {
public:
    /// Takes the scene that was just read. Unless `stays`, the flight goes to the file's camera.
    void begin(const fieldloom::scene::Scene& scene, core::Documents& documents, bool stays);
    /// Sets the turn's camera, and adds to a frame that has the scene's claims.
    void frame(sdk::Turn& turn);

private:
    void go_home(core::Documents& documents);
    void follow(core::Documents& documents);
    void pass_portals(sdk::Flight& flight);
    void state_diagnostic(optics::Diagnostic diagnostic, evidence::Claim claim, evidence::Frame& frame);
    void state_seeds(evidence::Claim claim, evidence::Frame& frame);

    std::shared_ptr<const fieldloom::scene::Optics> optics_;
    optics::Camera home_;
    optics::LookNote note_;
    sdk::Flight flight_;
    optics::Diagnostic shown_ = optics::Diagnostic::none;
    bool is_beyond_portal_ = false;
    std::string_view obstacle_;
    std::unique_ptr<fieldloom::scene::Source> straight_world_;  ///< These two are made when first shown.
    std::unique_ptr<fieldloom::scene::Source> dots_;
    optics::schedule::LiveProber prober_;
    std::vector<optics::LiveSeed> seeds_{optics::most_live_seeds};
    std::uint64_t seeds_version_ = 0;
};

}  // namespace fieldloom::clients::scene
