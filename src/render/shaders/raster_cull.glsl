// Lists the primitives that may hold a sample. Small ones fill the work's start, and blocks follow in pairs of words.

layout(local_size_x = 64) in;

const int largest_small_area = 128;
const uint most_groups = 65535;

bool list_blocks(uint index, ivec4 pixels) {
    ivec2 blocks = (pixels.zw - pixels.xy) / block_side + 1;
    uint count = blocks.x * blocks.y;
    uint first = atomicAdd(large.count, count);
    bool fits = first + count <= primitives.block_room;
    for (uint block = 0; block < count && first + block < primitives.block_room; ++block) {
        uint at = primitives.count + 2 * (first + block);
        work[at] = fits ? index : no_primitive;
        work[at + 1] = block % blocks.x | block / blocks.x << 16;
    }
    atomicMax(large.groups, min(first + count, most_groups));
    return fits;
}

void main() {
    uint index = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * 64 + gl_GlobalInvocationID.x;
    if (index >= primitives.count) return;
    Primitive primitive = primitive_at(index);
    if (!primitive.is_valid) {
        count_invalid();
        return;
    }
    ivec4 pixels = pixels_of(primitive);
    ivec2 size = pixels.zw - pixels.xy + 1;
    if (min(size.x, size.y) <= 0) return;
    // One that finds no room among the blocks is drawn slowly, but is drawn.
    if (size.x * size.y > largest_small_area && list_blocks(index, pixels)) return;
    uint slot = atomicAdd(small.count, 1);
    work[slot] = index;
    if (slot % 64 == 0) atomicMax(small.groups, min(slot / 64 + 1, most_groups));
}
