// A volume's numbers, whose outermost lie on the claim's box. A page is a volume that is the same at every height.

ivec3 field_size = claim.extent.xzy;
vec3 field_cells = vec3(field_size - 1);

float field_texel(ivec3 at, float missing) {
    at = min(at, field_size - 1);
    float value = texelFetch(data, (at.y * field_size.z + at.z) * field_size.x + at.x).x;
    return are_finite(value.xxxx).x ? clamp(value, -1e30, 1e30) : missing;
}

vec3 cell_of(vec3 point) {
    return clamp(point + 0.5, 0, 1) * field_cells;
}

float field_at(vec3 point, float missing) {
    vec3 cell = cell_of(point);
    ivec3 low = ivec3(cell);
    vec3 share = cell - vec3(low);
    vec4 left;
    vec4 right;
    for (int edge = 0; edge < 4; ++edge) {
        left[edge] = field_texel(low + ivec3(0, edge & 1, edge >> 1), missing);
        right[edge] = field_texel(low + ivec3(1, edge & 1, edge >> 1), missing);
    }
    vec4 edges = mix(left, right, share.x);
    vec2 faces = mix(edges.xz, edges.yw, share.y);
    return mix(faces.x, faces.y, share.z);
}
