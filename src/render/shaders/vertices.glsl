// Where a generator puts its evidence::Vertex. One that is not measured takes its triangles with it.

layout(local_size_x = 64) in;
layout(binding = 9) writeonly buffer Vertices { uvec4 vertices[]; };

void write_vertex(uint index, bool is_measured, vec3 position, vec3 normal, float value, vec3 color) {
    vertices[3 * index] = is_measured ? floatBitsToUint(vec4(position, value)) : uvec4(~0u);
    vertices[3 * index + 1] = floatBitsToUint(vec4(normal, 0));
    vertices[3 * index + 2] = floatBitsToUint(vec4(color, 1));
}
