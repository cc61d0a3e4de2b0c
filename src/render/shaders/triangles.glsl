// Triangles over `data`, which holds evidence::Vertex. Corners stay homogeneous, so none needs clipping.

#include "raster.glsl"

struct Primitive {
    bool is_valid;
    ivec3 vertices;
    uint lane;
    mat3 corners;  // Each is a screen position times its depth, and that depth.
};

vec3 corner_at(vec3 position) {
    precise vec3 ray = transform(claim.to_world, position) - view.eye.position;
    precise vec3 seen = ray * mat3(view.eye.right, view.eye.down, view.eye.forward);
    precise vec2 screen = seen.xy * view.eye.focal_px + principal_point() * seen.z;
    return vec3(screen, seen.z);
}

Primitive primitive_at(uint index) {
    Primitive triangle;
    if (primitives.columns == 0) {
        int first = 3 * int(index);
        triangle.vertices = ivec3(texelFetch(indices, first).x, texelFetch(indices, first + 1).x,
            texelFetch(indices, first + 2).x);
        triangle.lane = 0;
    } else {
        uint cell = index / 2;
        uint strip = cell / (primitives.columns - 1);
        triangle.lane = strip / (primitives.rows - 1);
        uint first = cell + strip + triangle.lane * primitives.columns;
        triangle.vertices = ivec3(first + uvec3(index % 2 * (primitives.columns + 1), 1, primitives.columns));
    }
    triangle.is_valid = true;
    for (int corner = 0; corner < 3; ++corner) {
        vec3 position = texelFetch(data, 3 * triangle.vertices[corner]).xyz;
        triangle.corners[corner] = corner_at(position);
        triangle.is_valid = triangle.is_valid && all(are_finite(position.xyzz)) &&
            all(are_finite(triangle.corners[corner].xyzz));
    }
    return triangle;
}

ivec4 pixels_of(Primitive triangle) {
    vec2 low = vec2(1e30);
    vec2 high = vec2(-1e30);
    for (int corner = 0; corner < 3; ++corner) {
        vec3 from = triangle.corners[corner];
        vec3 to = triangle.corners[(corner + 1) % 3];
        if (from.z >= nearest_depth) {
            low = min(low, from.xy / from.z);
            high = max(high, from.xy / from.z);
        }
        if ((from.z < nearest_depth) != (to.z < nearest_depth)) {
            vec2 crossing = mix(from.xy, to.xy, (nearest_depth - from.z) / (to.z - from.z)) / nearest_depth;
            low = min(low, crossing);
            high = max(high, crossing);
        }
    }
    return pixels_within(low, high);
}

// The corners' weights at a sample, to be divided by their sum. Two triangles get exactly opposite values for
// the edge between them, so no sample slips through (Woop et al. 2013).
vec3 weights_at(Primitive triangle, vec2 position) {
    mat3 parts = transpose(triangle.corners);
    precise vec3 x = parts[0] - position.x * parts[2];
    precise vec3 y = parts[1] - position.y * parts[2];
    precise vec3 weights = x.yzx * y.zxy - y.yzx * x.zxy;
    return weights;
}

float depth_at(Primitive triangle, vec3 weights) {
    return (triangle.corners * weights).z / (weights.x + weights.y + weights.z);
}

void plot(Primitive triangle, uint index, ivec2 pixel) {
    for (int sample_index = 0; sample_index < primitives.samples; ++sample_index) {
        vec3 weights = weights_at(triangle, sample_position(pixel, sample_index));
        bool is_inside = all(greaterThanEqual(weights, vec3(0))) != all(lessThanEqual(weights, vec3(0)));
        float depth = depth_at(triangle, weights);
        if (is_inside && depth >= nearest_depth) offer(slot_of(pixel, sample_index), depth, index);
    }
}
