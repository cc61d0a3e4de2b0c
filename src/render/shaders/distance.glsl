// What a client's signed-distance shader must define, and what it may use. docs/clients.md explains it.

// One claim. It matches BodyRows in distance_lowering.cpp.
struct Body {
    vec3 center;
    vec4 rotation;
    vec3 half_size;
    float blend;
    vec3 color;
    int shape;
    vec4 values;  // The first four,
    vec4 more_values;  // and the rest.
};

struct Surface {
    vec3 position;
    vec3 normal;   // Straight up on the backdrop.
    vec3 to_eye;
    bool is_body;  // Otherwise it is the backdrop, and the rest mean nothing.
    Body body;     // The nearest, with `color` and `more_values` mixed with those of any that it merges with.
    vec3 local;    // The position in the body's own frame.
};

struct Medium {
    vec3 radiance;       // What it adds along the way.
    vec3 transmittance;  // What it lets through.
};

const float far_away = 1e4;

// The client defines these four.
float body_distance(Body body, vec3 local);
float backdrop(vec3 origin, vec3 direction);  // The way to a floor or a wall that is no claim, or far_away.
vec3 material(Surface surface);
Medium medium(vec3 origin, vec3 direction, float path_length);  // The path is far_away if it meets nothing.

const int rows_a_body = 8;

// A GPU reads a uniform buffer many times faster than texels when neighbouring rays ask for the same body.
layout(binding = 3) uniform Bodies { vec4 body_rows[64 * rows_a_body]; };
layout(binding = 4) uniform samplerBuffer picture_texels;
layout(push_constant) uniform World {
    ivec2 texture_size;
    float time;
    int body_count;
    int layer;
    uint backdrop_field;
} world;

float time = world.time;  // In seconds.
int body_count = world.body_count;
ivec2 texture_size = world.texture_size;

vec4 body_row(int index, int row) {
    return body_rows[index * rows_a_body + row];
}

Body body_at(int index) {
    vec4 extent = body_row(index, 2);
    vec4 look = body_row(index, 3);
    return Body(body_row(index, 0).xyz, body_row(index, 1), extent.xyz, extent.w, look.rgb, int(look.w),
                body_row(index, 4), body_row(index, 5));
}

// Turns a direction from the world's axes into the body's.
vec3 turn_into(Body body, vec3 direction) {
    vec3 axis = -body.rotation.xyz;
    return direction + 2 * cross(axis, cross(axis, direction) + body.rotation.w * direction);
}

// The claims' texture, filtered and repeating, as linear light and alpha. White if there is none.
vec4 texture_at(vec2 uv) {
    vec2 place = fract(uv) * vec2(texture_size) - 0.5;
    vec2 share = fract(place);
    ivec2 low = (ivec2(floor(place)) + texture_size) % texture_size;
    ivec2 high = (low + 1) % texture_size;
    ivec2 rows = ivec2(low.y, high.y) * texture_size.x;
    vec4 signal = mix(mix(texelFetch(picture_texels, rows.x + low.x), texelFetch(picture_texels, rows.x + high.x), share.x),
                      mix(texelFetch(picture_texels, rows.y + low.x), texelFetch(picture_texels, rows.y + high.x), share.x),
                      share.y);
    return vec4(signal.rgb * signal.rgb, signal.a);
}

// The lesser of two distances, rounded off where they differ by less than `reach` (Quilez's quadratic form).
float smooth_min(float a, float b, float reach) {
    float overlap = max(reach - abs(a - b), 0);
    return min(a, b) - overlap * overlap / (4 * reach + 1e-9);
}

// 1 where the light arrives from `direction`, down to 0 where bodies hide it. `spread` is its radius in radians.
float soft_shadow(vec3 position, vec3 direction, float spread);
// 1 in the open, and less where bodies are within `reach`.
float ambient_visibility(vec3 position, vec3 normal, float reach);
