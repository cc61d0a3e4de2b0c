// The edges of a box, as lines on the screen.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2) uniform samplerBuffer edges;
layout(push_constant) uniform Bounds {
    vec3 color;
    int edge_count;
    ivec2 corner;
    float half_width_px;
} overlay;

float coverage_at(ivec2 pixel) {
    float nearest = 1e9;
    for (int index = 0; index < overlay.edge_count; ++index) {
        vec4 edge = texelFetch(edges, index);
        vec2 offset = vec2(pixel) + 0.5 - edge.xy;
        vec2 run = edge.zw - edge.xy;
        nearest = min(nearest, length(offset - run * clamp(dot(offset, run) / max(dot(run, run), 1e-12), 0, 1)));
    }
    return clamp(overlay.half_width_px + 0.5 - nearest, 0, 1);
}
