#version 460
// A finished picture of either layout becomes the bus's packed RGBA.

layout(local_size_x = 64) in;
layout(binding = 0) uniform usamplerBuffer words;
layout(binding = 1) writeonly buffer Pixels { uint pixels[]; };
layout(push_constant) uniform Source {
    ivec2 size;
    int stride;        // In bytes.
    int chroma_start;  // Likewise. It is 0 for BGRA.
};

uint bytes_from(int start) {
    return texelFetch(words, start >> 2).x >> 8 * (start & 3);
}

vec2 chroma_at(ivec2 texel) {
    ivec2 at = clamp(texel, ivec2(0), (size - 1) / 2);
    return unpackUnorm4x8(bytes_from(chroma_start + at.y * stride + 2 * at.x)).xy;
}

// From BT.709's matrix and limited range. Chroma lies in the middle of its four pixels, as the renderer makes it.
vec3 nv12_at(ivec2 pixel) {
    const vec3 weights = vec3(0.2126, 0.7152, 0.0722);
    ivec2 near = pixel >> 1;
    ivec2 far = near + 2 * (pixel & 1) - 1;
    vec2 chroma = (9 * chroma_at(near) + 3 * (chroma_at(ivec2(far.x, near.y)) + chroma_at(ivec2(near.x, far.y))) +
                   chroma_at(far)) / 16;
    vec2 blue_red = (255 * chroma - 128) / 112 * (1 - weights.br);
    float luma = (float(bytes_from(pixel.y * stride + pixel.x) & 255) - 16) / 219;
    return luma + vec3(blue_red.y, -dot(blue_red, weights.br) / weights.g, blue_red.x);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, size))) return;
    vec4 color;
    if (chroma_start == 0) {
        color = unpackUnorm4x8(bytes_from(pixel.y * stride + 4 * pixel.x)).bgra;
    } else {
        color = vec4(nv12_at(pixel), 1);
    }
    pixels[pixel.y * size.x + pixel.x] = packUnorm4x8(color);
}
