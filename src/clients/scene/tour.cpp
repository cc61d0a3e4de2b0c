#include "fieldloom/clients/scene/tour.hpp"

#include <glm/matrix.hpp>

#include "fieldloom/clients/scene/ray_paths.hpp"
#include "fieldloom/scene/axes.hpp"
#include "fieldloom/scene/points.hpp"

namespace fieldloom::clients::scene {
namespace {

using fieldloom::scene::to_engine;
using optics::Diagnostic;

constexpr std::array<evidence::Key, 8> diagnostic_ids{"",           "view/paths", "view/normals",  "view/depth",
                                                      "view/steps", "view/media", "view/straight", "view/risk"};

std::unique_ptr<fieldloom::scene::Source> make_dots_source(const fieldloom::scene::Optics& optics) {
    const std::vector<evidence::Splat> dots = dot_ray_paths(optics);
    fieldloom::scene::BoundsFinder bounds;
    for (const evidence::Splat& dot : dots) bounds.add(dot.position);
    return fieldloom::scene::make_still_source({.key = "view/dots", .kind = evidence::ResourceKind::structured_buffer},
                                               {.format = evidence::Format::splat,
                                                .extent = {static_cast<std::uint32_t>(dots.size())},
                                                .bytes = fieldloom::scene::bytes_of(dots),
                                                .bounds = bounds.result()});
}

}  // namespace

void Tour::begin(const fieldloom::scene::Scene& scene, core::Documents& documents, bool stays) {
    const auto before = std::exchange(optics_, scene.optics);
    straight_world_ = nullptr;
    dots_ = nullptr;
    documents.put("flight", {{"on", true}});
    note_ = optics_->look_note();
    const optics::Camera earlier = std::exchange(home_, optics_->camera_at(optics_->path.time_at(0)));
    flight_ = sdk::Flight::read(documents);
    const optics::Camera camera = note_.camera(flight_.position, flight_.look_at, flight_.up, home_.fov_degrees);
    if (!stays || (before && earlier != home_) || find_fault(camera, note_.spacetime)) go_home(documents);
    if (!stays || (before && before->show != optics_->show))
        documents.put("flight", {{"view", 1 + static_cast<int>(optics_->show)}});
}

void Tour::go_home(core::Documents& documents) {
    flight_ = {home_.position, home_.look_at, home_.up};
    flight_.write(documents);
    is_beyond_portal_ = false;
    shown_ = Diagnostic::none;
}

void Tour::pass_portals(sdk::Flight& flight) {
    for (const optics::Portal& portal : optics_->world.portals) {
        for (const auto& [in, out] : {std::pair(portal.a, portal.b), std::pair(portal.b, portal.a)}) {
            const glm::dmat3 to_mouth = glm::transpose(optics::frame_about(in.normal, in.up));
            const glm::dvec3 from = to_mouth * (flight_.position - in.center);
            const glm::dvec3 to = to_mouth * (flight.position - in.center);
            if ((from.z > 0) == (to.z > 0) || glm::length(glm::mix(from, to, from.z / (from.z - to.z))) > portal.radius)
                continue;
            const glm::dmat3 turn = optics::frame_about(-out.normal, out.up) * to_mouth;
            flight = {out.center + turn * (flight.position - in.center),
                      out.center + turn * (flight.look_at - in.center), turn * flight.up};
            is_beyond_portal_ = !is_beyond_portal_;
            return;
        }
    }
}

/// Takes the user's move, unless it leads where no such camera can be.
void Tour::follow(core::Documents& documents) {
    sdk::Flight flight = sdk::Flight::read(documents);
    const glm::dvec3 way = flight.position - flight_.position;
    if (way == glm::dvec3(0) && flight.look_at == flight_.look_at && flight.up == flight_.up) return;
    const bool has_flown = glm::distance(way, flight.look_at - flight_.look_at) < 1e-6 * glm::length(way);
    if (has_flown && note_.spacetime.throat_radius > 0) {
        // The whole far side lies inside the throat's sphere, ever more shrunk towards its centre.
        const double depth =
            2 * glm::distance(flight_.position, note_.spacetime.center) / note_.spacetime.throat_radius;
        flight.position -= std::max(1 - depth * depth, 0.0) * way;
        flight.look_at -= std::max(1 - depth * depth, 0.0) * way;
    }
    if (has_flown) pass_portals(flight);
    obstacle_ =
        find_fault(note_.camera(flight.position, flight.look_at, flight.up, home_.fov_degrees), note_.spacetime).why;
    if (obstacle_.empty()) flight_ = flight;
    flight_.write(documents);
}

void Tour::state_diagnostic(Diagnostic diagnostic, evidence::Claim claim, evidence::Frame& frame) {
    // What the file asks for is its picture. What a key calls up stays out of the program's.
    claim.purpose = diagnostic == optics_->show ? evidence::Purpose::production : evidence::Purpose::debug;
    claim.id = diagnostic_ids.at(static_cast<std::size_t>(diagnostic));
    claim.distance.shape = static_cast<int>(diagnostic);
    if (diagnostic == Diagnostic::paths || diagnostic == Diagnostic::straight) {
        if (!straight_world_) {
            optics::World world = optics_->world;
            world.media.clear();
            straight_world_ = fieldloom::scene::make_world_source("view/straight-world", world);
        }
        frame.resources.push_back(straight_world_->declared());
        claim.distance.texture = straight_world_->declared().key;
    }
    frame.claims.push_back(claim);
    if (diagnostic != Diagnostic::paths) return;
    if (!dots_) dots_ = make_dots_source(*optics_);
    const evidence::Resource& dots = frame.resources.emplace_back(dots_->declared());
    const float scale = claim.distance.values[optics::scale_value];
    frame.claims.push_back({.id = dots.key,
                            .resource = dots.key,
                            .encoding = evidence::Encoding::splat,
                            .purpose = claim.purpose,
                            .center = scale * (dots.bounds.low + dots.bounds.high) / 2.0F,
                            .size = scale * (dots.bounds.high - dots.bounds.low)});
}

/// States whatever the probes have found by now. They run on, beside the frames.
void Tour::state_seeds(evidence::Claim claim, evidence::Frame& frame) {
    const optics::Camera camera = note_.camera(flight_.position, flight_.look_at, flight_.up, home_.fov_degrees);
    if (auto found = prober_.poll({optics_, &optics_->world}, camera)) {
        seeds_ = std::move(*found);
        for (optics::LiveSeed& seed : seeds_)
            seed.point = claim.distance.values[optics::scale_value] * to_engine(seed.point);
        seeds_.resize(optics::most_live_seeds);
        ++seeds_version_;
    }
    claim.id = claim.distance.texture = optics::probes_claim_id;
    frame.resources.push_back({.key = claim.id,
                               .kind = evidence::ResourceKind::structured_buffer,
                               .format = evidence::Format::words,
                               .extent = {optics::most_live_seeds},
                               .version = seeds_version_,
                               .payload = std::as_bytes(std::span(seeds_))});
    frame.claims.push_back(claim);
}

void Tour::frame(sdk::Turn& turn) {
    std::int64_t view = turn.documents["flight"]["view"].integer();
    if (view == 0) go_home(turn.documents);
    if (view == 0 || view > std::ssize(diagnostic_ids)) {
        view = 1 + static_cast<int>(shown_);
        turn.documents.put("flight", {{"view", view}});
    }
    const auto diagnostic = static_cast<Diagnostic>(view - 1);
    if (std::exchange(shown_, diagnostic) != diagnostic && diagnostic == Diagnostic::paths &&
        flight_.position == home_.position) {
        // From where they start, rays are seen end on.
        sdk::Flight aside = flight_;
        aside.circle({-0.42, 0.06});
        aside.approach(-3);
        aside.write(turn.documents);
    }
    follow(turn.documents);

    evidence::Claim& sky = *std::ranges::find(turn.frame.claims, optics::sky_claim_id, &evidence::Claim::id);
    sky.distance.values[optics::portals_value] = is_beyond_portal_ ? 1 : 0;
    const double scale = sky.distance.values[optics::scale_value];
    turn.camera = {to_engine(scale * flight_.position), to_engine(scale * flight_.look_at), to_engine(flight_.up),
                   static_cast<float>(home_.fov_degrees)};
    const evidence::Claim model = sky;
    if (diagnostic != Diagnostic::none) state_diagnostic(diagnostic, model, turn.frame);
    if (diagnostic == Diagnostic::risk || std::isfinite(turn.budget.frame_ms)) state_seeds(model, turn.frame);
    if (turn.problem.empty()) turn.problem = obstacle_;
}

}  // namespace fieldloom::clients::scene
