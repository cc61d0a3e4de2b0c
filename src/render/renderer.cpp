#include "fieldloom/render/renderer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/render/scene_kernel.hpp"

namespace fieldloom::render {
namespace {

using evidence::Packet;

/// Each is made when a plan first selects it, since it may hold large buffers.
const std::map<std::string_view, std::unique_ptr<Lowering> (*)(gpu::Device&)> makers{
    {"tubes", make_tube_lowering},           {"generated-mesh", make_generated_mesh_lowering},
    {"splats", make_splat_lowering},         {"imported-mesh", make_imported_mesh_lowering},
    {"surface-page", make_page_lowering},    {"volume", make_volume_lowering},
    {"debug-overlay", make_bounds_lowering}, {"label", make_label_lowering},
    {"camera", make_camera_lowering},        {"grid", make_grid_lowering}};

/// Of values that have no padding.
template <class... Values>
std::uint64_t hash_of(const Values&... values) {
    std::uint64_t hash = 0;
    ((hash = hash * 1099511628211U +
             std::hash<std::string_view>{}({reinterpret_cast<const char*>(&values), sizeof(values)})),
     ...);
    return hash;
}

std::uint64_t look_of(const evidence::Claim& claim, const Packet& packet) {
    const evidence::Material& material = claim.material;
    const evidence::TubeSettings tube = claim.tube.value_or(evidence::TubeSettings{});
    return hash_of(packet.offer, packet.first_lane, packet.lanes, claim.color, claim.field, material.roughness,
                   material.metallic, material.emission, material.opacity, tube.lanes_across, tube.lane_gap,
                   tube.shelf_gap, tube.radius, tube.full_scale, tube.power, tube.emission, tube.waveform);
}

}  // namespace

Renderer::Renderer(gpu::Device& device)
    : device_(device), residents_(device), resolve_(device), bindings_(make_claim_bindings(device)) {
    list_offers();
}

void Renderer::add(std::string_view name, std::unique_ptr<Lowering> lowering) {
    lowerings_[std::string(name)] = std::move(lowering);
    list_offers();
}

void Renderer::list_offers() {
    offers_.clear();
    for (const evidence::Offer& offer : evidence::built_in_offers) {
        if (makers.contains(offer.lowering) || lowerings_.contains(offer.lowering)) offers_.push_back(offer);
    }
}

evidence::Capacity Renderer::capacity(const View& view) const {
    const gpu::Limits limits = device_.limits();
    const glm::uvec2 tiles = view.tiles();
    return {limits.buffer_bytes, limits.buffer_texels, limits.image_side, std::uint64_t{tiles.x} * tiles.y};
}

Lowering& Renderer::lowering_of(const Packet& packet) {
    const std::string_view name = offers_[packet.offer].lowering;
    auto found = lowerings_.find(name);
    if (found == lowerings_.end()) found = lowerings_.emplace(name, makers.at(name)(device_)).first;
    return *found->second;
}

void Renderer::gather(const evidence::Frame& frame, const evidence::Plan& plan) {
    // By name alone, so that the order of submission cannot show. Shorter first, so that 10 follows 9.
    const auto job_of = [&](const Packet& packet) {
        const Lowering& lowering = lowering_of(packet);
        const evidence::Claim& claim = frame.claims[packet.claim];
        const evidence::Key name = lowering.joins_claims() ? claim.resource : claim.id;
        return std::tuple(lowering.stage(claim.encoding), name.size(), name, offers_[packet.offer].lowering);
    };
    packets_ = plan.packets;
    std::ranges::sort(packets_, {},
                      [&](const Packet& packet) { return std::pair(job_of(packet), frame.claims[packet.claim].id); });
    jobs_.clear();
    for (auto first = packets_.begin(); first != packets_.end();) {
        const auto key = job_of(*first);
        const auto end =
            std::find_if(first + 1, packets_.end(), [&](const Packet& other) { return job_of(other) != key; });
        jobs_.push_back({std::get<Stage>(key), &lowering_of(*first), {first, end}});
        first = end;
    }
}

void Renderer::record(const evidence::Frame& frame, const evidence::Plan& plan, View& view) {
    gather(frame, plan);
    Layering layering;
    for (const Job& job : jobs_) {
        layering.has_backdrop |= job.stage == Stage::backdrop;
        if (job.stage > Stage::medium) continue;
        ++layering.draws;
        layering.has_sampled |= job.lowering->sampling() != Sampling::filtered;
    }
    view.meter().begin_frame(jobs_.size());
    view.begin_frame(layering);
    std::uint32_t number = 0;
    while (number < layering.draws) record_job(frame, number++, view);
    resolve_.record(view, view.end_scene());
    while (number < jobs_.size()) record_job(frame, number++, view);
    view.meter().end_frame();
}

Motion Renderer::remember(const evidence::Frame& frame, const Job& job, View& view) {
    const bool is_changing = job.lowering->sampling() == Sampling::changing;
    Motion motion;
    for (const Packet& packet : job.packets) {
        const evidence::Claim& claim = frame.claims[packet.claim];
        const evidence::Resource& resource = frame.resources[packet.resource];
        const bool rolls = resource.kind == evidence::ResourceKind::rolling_texture;
        const auto revision_of = [&](evidence::Key key) { return key.empty() ? 0 : residents_.revision(key); };
        const std::uint64_t look = hash_of(look_of(claim, packet), revision_of(claim.resource),
                                           revision_of(claim.material.ramp), revision_of(claim.material.texture));
        motion = view.memory().note(
            evidence::field_id(claim.id),
            {own_to_world(claim, resource), look, rolls ? resource.version : 0, rolls ? resource.extent.depth : 1},
            is_changing);
    }
    // What joined claims share, such as a floor, has the resource's id.
    if (job.lowering->joins_claims()) {
        view.memory().note(evidence::field_id(frame.claims[job.packets.front().claim].resource), {}, is_changing);
    }
    return motion;
}

void Renderer::record_job(const evidence::Frame& frame, std::uint32_t number, View& view) {
    const Job& job = jobs_[number];
    const evidence::Claim& claim = frame.claims[job.packets.front().claim];
    const Resident& resident = residents_.update(frame.resources[job.packets.front().resource]);
    const Draw draw{claim, resident, view, std::min(number, most_layers), frame, residents_, job.packets, bindings_};
    const bool writes_candidates = job.stage <= Stage::medium;
    if (writes_candidates) {
        bindings_.ramp = residents_.colors(claim.material.ramp);
        bindings_.picture =
            residents_.colors(claim.encoding == evidence::Encoding::image ? claim.resource : claim.material.texture);
        device_.barrier();
        upload_claim(device_, draw, remember(frame, job, view), number);
    }
    device_.barrier();
    job.lowering->record(draw);
    if (writes_candidates && number >= most_layers) resolve_.fold(view);
    view.meter().end_draw(job.packets);
}

}  // namespace fieldloom::render
