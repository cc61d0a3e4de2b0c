layout(local_size_x = 8, local_size_y = 4) in;

void main() {
    uint count = min(large.count, primitives.block_room);
    for (uint slot = gl_WorkGroupID.x; slot < count; slot += gl_NumWorkGroups.x) {
        uint index = work[primitives.count + 2 * slot];
        uint block = work[primitives.count + 2 * slot + 1];
        if (index == no_primitive) continue;
        Primitive primitive = primitive_at(index);
        ivec4 pixels = pixels_of(primitive);
        ivec2 first = pixels.xy + block_side * ivec2(block & 0xffffu, block >> 16);
        ivec2 last = min(first + block_side - 1, pixels.zw);
        first += ivec2(gl_LocalInvocationID.xy);
        for (int y = first.y; y <= last.y; y += 4) {
            for (int x = first.x; x <= last.x; x += 8) plot(primitive, index, ivec2(x, y));
        }
    }
}
