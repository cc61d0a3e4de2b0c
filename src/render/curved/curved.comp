#version 460
#extension GL_GOOGLE_include_directive : require
// The curved-ray lowering: what `trace` does for one sample, as a candidate with its previous position.

#define FIELDLOOM_WORLD_BINDING 1
#define FIELDLOOM_LOOK_BINDING 2
#include "../../optics/look/shaders/seeing.glsl"
#include "../shaders/view.glsl"
#include "../shaders/candidate.glsl"
#include "tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 3, rgba32ui) writeonly uniform uimage2DArray candidates;
layout(binding = 4, rg32ui) writeonly uniform uimage2DArray identities;
layout(binding = 5, rgba32ui) readonly uniform uimage2D previous_ends;
layout(binding = 6, rgba32ui) writeonly uniform uimage2D ends;
layout(binding = 7) uniform usamplerBuffer tile_states;

struct Curved {
    Lens lens;
    uint columns;  // The first, and above it the one past the last.
    int traces;
    int layer;
    uint sky_field;
    uint diagnostic_field;
    int diagnostic;
    bool bends;
    bool has_previous;
    float first_throats;
    float first_portals;
    float scale;  // The engine's lengths in one of the world's.
    float distance;
};
layout(push_constant) uniform CurvedBlock { Curved curved_block; };
Curved curved = curved_block;

#include "diagnostics.glsl"
#include "reprojection.glsl"

const float sky_path_length = 1e6;

uint field_of(Ending ending) {
    int object = int(ending.object);
    if (curved.diagnostic != 0) return curved.diagnostic_field + uint(object + 1);
    if (object < 0) return curved.sky_field + uint(ending.outcome - outcome_escaped);
    return texelFetch(look_words, look_finishes + finish_quads * object + finish_settings).w;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) * (curved.traces == traces_coarse_pass ? tile_side : 1);
    int first_column = int(curved.columns & 0xffffu);
    if (pixel.x < first_column || pixel.x >= int(curved.columns >> 16) || pixel.y >= view.padded_size.y) return;
    if (curved.traces == traces_chosen_tiles &&
        texelFetch(tile_states, tile_number(pixel / tile_side)).x != tile_chosen) {
        return;
    }
    vec2 place = (vec2(pixel) + 0.5 - principal_point()) / view.size.y;
    Sight sight =
        see(curved.lens, place.x, place.y, view.jitter, curved.first_throats, curved.first_portals, curved.bends);
    Ending ending = sight.ending;
    bool is_hit = ending.outcome == outcome_hit;

    vec3 direction = normalize(ray_through(vec2(pixel) + 0.5));
    vec3 normal = sight.shade.normal;
    Candidate candidate = Candidate(is_hit ? min(ending.path_length * curved.scale, sky_path_length) : sky_path_length,
                                    is_hit ? vec3(normal.x, normal.z, -normal.y) : vec3(0, 1, 0), 1, sight.radiance, 0);
    if (curved.diagnostic != 0) candidate.radiance = diagnose(curved.diagnostic, sight, curved.distance);
    if (curved.diagnostic == diagnostic_straight && curved.bends && pixel.x == first_column) {
        candidate.radiance = vec3(2);
    }

    uint field = field_of(ending);
    uint kind = field + 0x1f3u * uint(ending.throats + ending.portals) + 0x2b67u * uint(ending.outcome);
    End end = End(is_hit ? ending.position : ending.outcome == outcome_escaped ? ending.direction : direction,
                  kind & 0xffffu, view.jitter);
    vec3 was_at = project(view.previous_eye, view.eye.position + candidate.path_length * direction);
    vec2 motion = was_at.z > 0 ? was_at.xy - (vec2(pixel) + 0.5) : vec2(fastest_px);
    if (view.eye == view.previous_eye) {
        motion = vec2(0);
    } else if (curved.has_previous && ending.outcome <= outcome_escaped) {
        motion = motion_of(pixel, end, motion);
    }
    imageStore(ends, pixel, pack_end(end));
    imageStore(candidates, ivec3(pixel, curved.layer), pack_candidate(candidate));
    imageStore(identities, ivec3(pixel, curved.layer), pack_identity(Identity(field, motion)).xyxy);
}
