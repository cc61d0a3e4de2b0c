layout(local_size_x = 64) in;

void main() {
    uint count = small.count;
    for (uint slot = gl_GlobalInvocationID.x; slot < count; slot += 64 * gl_NumWorkGroups.x) {
        uint index = work[slot];
        Primitive primitive = primitive_at(index);
        ivec4 pixels = pixels_of(primitive);
        for (ivec2 at = pixels.xy; at.y <= pixels.w;) {
            plot(primitive, index, at);
            at = at.x < pixels.z ? at + ivec2(1, 0) : ivec2(pixels.x, at.y + 1);
        }
    }
}
