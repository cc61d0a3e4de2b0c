// A tile of blue noise, which the includer declares as `noise`: each rank from 0 to 4095 once.

// From 0 to 1, and evenly spread both over neighbours and over frames. Each `use` is independent of the others.
float blue_noise(ivec2 pixel, uint use) {
    uint mixed = (use + 1) * 0x9e3779b1u;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca6bu;
    ivec2 at = (pixel + ivec2(mixed >> 26, mixed >> 20)) & 63;
    // The step from frame to frame differs with the use, or two would keep in step. It lies from 0.28 to 0.72.
    uint stride = 0x48000001u + ((mixed ^ mixed >> 13) * 0xc2b2ae35u >> 4) * 7;
    uint turned = (texelFetch(noise, at.y * 64 + at.x).x << 20) + view.frame * stride;
    return float(turned >> 8) / 16777216;
}
