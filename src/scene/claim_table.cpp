#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/scene/axes.hpp"
#include "fieldloom/scene/tables.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;
using evidence::Claim;
using evidence::Encoding;
using evidence::ResourceKind;

constexpr std::uint32_t ramp_texels = 256;
constexpr std::size_t most_warnings = 10;
constexpr core::NumberRange positive{1e-30};
constexpr core::NumberRange zero_or_more{0};
constexpr core::NumberRange share{0, 1};

void read_number(const TomlTable& table, std::string_view key, float& value, core::NumberRange range) {
    value = static_cast<float>(table.number(key, value, range));
}

const core::Words encoding_names{"tube",     "mesh",    "splat",      "height", "distance",
                                 "material", "density", "extinction", "bounds"};

Encoding encoding_at(std::size_t name, const Source* source) {
    using enum Encoding;
    constexpr std::array encodings{tube, mesh, splat, height, outline, image, density, extinction, bounds};
    const bool is_volume = source != nullptr && source->declared().kind == ResourceKind::volume;
    return encodings.at(name) == outline && is_volume ? level_set : encodings.at(name);
}

evidence::Key read_lowering(const TomlTable& table, Encoding encoding) {
    if (!table.has("lowering")) return {};
    core::Words names;
    for (const evidence::Offer& offer : evidence::built_in_offers) {
        if (offer.encoding == encoding && std::ranges::count(names, offer.lowering) == 0)
            names.push_back(offer.lowering);
    }
    return names.at(table.choice("lowering", names));
}

/// The proportions that the data has of itself.
glm::vec3 natural_size(const Source* source) {
    if (source == nullptr) return glm::vec3(1);
    const evidence::Resource& resource = source->declared();
    if (resource.kind == ResourceKind::rolling_texture) return {2, 0.5F, 2};
    if (resource.kind == ResourceKind::mesh || resource.kind == ResourceKind::structured_buffer) {
        return resource.bounds.high - resource.bounds.low;
    }
    const glm::vec3 sides =
        glm::max(glm::vec3(resource.picture_size().width, resource.extent.depth, resource.extent.height), 1.0F);
    glm::vec3 size = 2.0F * sides / std::max({sides.x, sides.y, sides.z});
    if (resource.kind != ResourceKind::volume) size.y = 0.5F;
    return size;
}

void read_placement(const TomlTable& table, const Source* source, Claim& claim) {
    claim.size = natural_size(source);
    if (table.has_list("size")) {
        claim.size = size_to_engine(as_vector(table.numbers("size", 3, 3, positive)));
    } else if (table.has("size")) {
        claim.size *= table.number("size", {}, positive) / std::max({claim.size.x, claim.size.y, claim.size.z});
    } else if (source != nullptr) {
        claim.center = (source->declared().bounds.low + source->declared().bounds.high) / 2.0F;
    }
    if (table.has("center")) claim.center = to_engine(as_vector(table.numbers("center", 3, 3)));
    if (table.has("rotation_degrees")) {
        const glm::quat turn(glm::radians(as_vector(table.numbers("rotation_degrees", 3, 3))));
        claim.rotation = {to_engine({turn.x, turn.y, turn.z}), turn.w};
    }
}

/// A texture of evenly spaced colours, blended in linear light.
evidence::Key add_ramp(const std::vector<std::vector<double>>& stops, evidence::Key claim_id, Scene& scene) {
    const auto stop = [&](std::size_t index) {
        const std::vector<double>& color = stops[std::min(index, stops.size() - 1)];
        return glm::vec4(as_vector(color), color.size() == 4 ? color[3] : 1);
    };
    std::vector<glm::vec4> texels;
    for (std::uint32_t texel = 0; texel < ramp_texels; ++texel) {
        const float place = static_cast<float>(texel * (stops.size() - 1)) / (ramp_texels - 1);
        const auto below = static_cast<std::size_t>(place);
        texels.push_back(glm::mix(stop(below), stop(below + 1), glm::fract(place)));
    }
    const evidence::Key key = scene.keep(fmt::format("{}#ramp", claim_id));
    scene.add(make_still_source({.key = key}, {evidence::Format::rgba32f, {ramp_texels}, bytes_of(texels)}));
    return key;
}

void read_material(const TomlTable& table, Scene& scene, Claim& claim) {
    if (table.has("color")) claim.color = as_vector(table.numbers("color", 3, 3, {0, 1}));
    evidence::Material& material = claim.material;
    read_number(table, "roughness", material.roughness, share);
    read_number(table, "metallic", material.metallic, share);
    read_number(table, "opacity", material.opacity, share);
    read_number(table, "emission", material.emission, {0, 1000});
    material.ramp = table.has_list("ramp") ? add_ramp(table.rows("ramp", 3, 4, {0, 100}), claim.id, scene)
                                           : scene.keep(table.text("ramp", ""));
    const std::string own = own_texture_of(claim.resource);
    material.texture = scene.keep(table.text("texture", scene.source(own) != nullptr ? own : ""));
}

evidence::FieldSettings read_field(const TomlTable& table, ValueRange data, Encoding encoding) {
    // Cloud is absent where its density is 0, whereas ground and a heat map start at their lowest value.
    if (encoding != Encoding::height && encoding != Encoding::image && data.high > 0) data.low = 0;
    if (data.low == data.high) data.high += std::max(std::abs(data.high), 1.0F);
    evidence::FieldSettings field{data.low, data.high};
    if (table.has("range")) {
        const std::vector<double> range = table.numbers("range", 2, 2);
        field = {static_cast<float>(range[0]), static_cast<float>(range[1])};
        if (field.low == field.high) table.refuse("range", "the ends of 'range' must differ");
    }
    read_number(table, "optical_depth", field.optical_depth, zero_or_more);
    return field;
}

evidence::TubeSettings read_tube(const TomlTable& claim_table, const Source* source, const Claim& claim, Scene& scene) {
    const TomlTable table = claim_table.table("tube");
    table.allow_only({"resource", "radius", "power", "full_scale", "emission", "waveform", "first_lane", "lanes",
                      "subdivisions", "lanes_across", "lane_gap", "shelf_gap"});
    const ValueRange data = source != nullptr ? source->range() : ValueRange{};
    const float loudest = std::max(-data.low, data.high);
    const std::uint32_t lanes = source != nullptr ? std::max(source->declared().extent.height, 1U) : 1;
    const bool is_waveform = table.boolean("waveform", !claim_table.has("range") && data.low < 0 && data.high > 0);
    evidence::TubeSettings tube{.lanes_across = table.count("lanes_across", lanes, {1, 65536}),
                                .radius = claim.size.x / 500,
                                .full_scale = is_waveform && loudest > 0 ? loudest : claim.field.high - claim.field.low,
                                .emission = claim_table.has("emission") ? claim.material.emission : 1,
                                .waveform = is_waveform,
                                .first_lane = table.count("first_lane", 0),
                                .lanes = table.count("lanes", 0, {1, 65536}),
                                .subdivisions = table.count("subdivisions", 0, {1, evidence::most_subdivisions}),
                                .resource = scene.keep(table.text("resource", ""))};
    tube.lane_gap = claim.size.x / static_cast<float>(10 * tube.lanes_across);
    read_number(table, "radius", tube.radius, positive);
    read_number(table, "power", tube.power, {0.01, 100});
    read_number(table, "full_scale", tube.full_scale, positive);
    read_number(table, "emission", tube.emission, {0, 1000});
    read_number(table, "lane_gap", tube.lane_gap, zero_or_more);
    read_number(table, "shelf_gap", tube.shelf_gap, zero_or_more);
    return tube;
}

/// Only tube settings hold a scale and a layout of lanes, so a ring's sheet or splats are a tube claim, drawn so.
void lay_out_as_tubes(const TomlTable& table, const Source* source, Scene& scene, Claim& claim) {
    if (source == nullptr || source->declared().kind != ResourceKind::rolling_texture) return;
    if (claim.encoding != Encoding::mesh && claim.encoding != Encoding::splat) return;
    if (claim.lowering.empty()) claim.lowering = claim.encoding == Encoding::mesh ? "generated-mesh" : "splats";
    claim.encoding = Encoding::tube;
    claim.tube = read_tube(table, source, claim, scene);
}

void check(const TomlTable& table, const Claim& claim) {
    const std::optional<evidence::Rejection> rejection = evidence::validate(claim);
    if (!rejection) return;
    const std::string said = fmt::format("the claim '{}' is rejected ({})", claim.id, name_of(*rejection));
    if (rejection == evidence::Rejection::tube_settings_misplaced) {
        table.refuse("tube", said + ": it has tube settings, but its encoding is not tube");
    }
    if (rejection == evidence::Rejection::tube_resource_mismatched) {
        table.table("tube").refuse("resource", fmt::format("{}: its tube settings name '{}', but its resource is '{}'",
                                                           said, claim.tube->resource, claim.resource));
    }
    table.refuse("id", said);
}

core::Words encodings_that_draw(const Source& source) {
    core::Words names;
    for (std::size_t name = 0; name < encoding_names.size(); ++name) {
        const auto draws = [&](const evidence::Offer& offer) {
            return offer.encoding == encoding_at(name, &source) && offer.kind == source.declared().kind &&
                   offer.formats.contains(source.declared().format);
        };
        if (std::ranges::any_of(evidence::built_in_offers, draws)) names.push_back(encoding_names[name]);
    }
    return names;
}

/// The plan will only defer such a claim, with a reason that names no line.
void warn_if_hopeless(const TomlTable& table, const Claim& claim, Scene& scene) try {
    for (const auto& [key, named] :
         {std::pair{"resource", claim.resource}, {"ramp", claim.material.ramp}, {"texture", claim.material.texture}}) {
        if (named.empty() || scene.source(named) != nullptr) continue;
        const core::Words keys = scene.keys();
        const std::string guess =
            keys.empty() ? "" : fmt::format("; did you mean '{}'?", core::nearest_word(named, keys));
        table.refuse(key, fmt::format("there is no resource '{}'{}", named, guess));
    }
    const core::Words fitting = encodings_that_draw(*scene.source(claim.resource));
    if (const std::string name = table.text("encoding"); std::ranges::count(fitting, name) == 0) {
        table.refuse("encoding", fmt::format("'{}' cannot be drawn as {}{}{}", claim.resource, name,
                                             fitting.empty() ? "" : ", only as ", fmt::join(fitting, ", ")));
    }
} catch (const core::BadInput& problem) {
    scene.warnings.emplace_back(problem.what());
}

}  // namespace

void add_claim(const TomlTable& table, Scene& scene) {
    table.allow_only({"id", "resource", "encoding", "lowering", "purpose", "center", "size", "rotation_degrees",
                      "color", "roughness", "metallic", "opacity", "emission", "ramp", "texture", "range",
                      "optical_depth", "tube"});
    Claim claim{.id = scene.keep(table.text("id")), .resource = scene.keep(table.text("resource"))};
    const Source* source = scene.source(claim.resource);
    claim.encoding = encoding_at(table.choice("encoding", encoding_names), source);
    claim.lowering = read_lowering(table, claim.encoding);
    claim.purpose =
        static_cast<evidence::Purpose>(1U << table.choice("purpose", {"production", "calibration", "debug"}, 0));
    read_placement(table, source, claim);
    read_material(table, scene, claim);
    claim.field = read_field(table, source != nullptr ? source->range() : ValueRange{}, claim.encoding);
    if (claim.encoding == Encoding::tube || table.has("tube")) {
        claim.tube = read_tube(table, source, claim, scene);
    } else {
        lay_out_as_tubes(table, source, scene, claim);
    }
    check(table, claim);
    if (scene.warnings.size() < most_warnings) warn_if_hopeless(table, claim, scene);
    scene.add(claim);
}

}  // namespace fieldloom::scene
