#version 460
// A texture of any pixel format, as linear light that can be filtered.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform samplerBuffer texels;
layout(binding = 1, rgba16f) writeonly uniform image2D colors;
layout(push_constant) uniform Source {
    ivec2 size;
    int row_texels;
    int format;
} source;

// As evidence::Format numbers them.
const int gray8 = 0, float32 = 1, nv12 = 2, rgba8 = 3, bgra8 = 4, rg8 = 5, stereo_ir8 = 6;
const float largest_half = 65504;

vec4 fetch(int column, int row) {
    return texelFetch(texels, row * source.row_texels + column);
}

// BT.709's matrix, from its weights of red and blue, and its limited range.
vec3 signal_of_nv12(ivec2 at) {
    const float red = 0.2126, blue = 0.0722;
    int column = at.x / 2 * 2, row = source.size.y + at.y / 2;
    float luma = (fetch(at.x, at.y).x * 255 - 16) / 219;
    vec2 chroma = (vec2(fetch(column, row).x, fetch(column + 1, row).x) * 255 - 128) / 224;
    float r = luma + 2 * (1 - red) * chroma.y;
    float b = luma + 2 * (1 - blue) * chroma.x;
    return clamp(vec3(r, (luma - red * r - blue * b) / (1 - red - blue), b), 0, 1);
}

vec4 stored_at(ivec2 at) {
    int eye = at.x < source.size.x / 2 ? 0 : 1;
    switch (source.format) {
        case gray8:
        case float32: return vec4(fetch(at.x, at.y).xxx, 1);
        case nv12: return vec4(signal_of_nv12(at), 1);
        case bgra8: return fetch(at.x, at.y).zyxw;
        case rg8: return vec4(fetch(2 * at.x, at.y).x, fetch(2 * at.x + 1, at.y).x, 0, 1);
        case stereo_ir8: return vec4(fetch(2 * at.x - eye * (source.size.x - 1), at.y).xxx, 1);
        default: return fetch(at.x, at.y);
    }
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, source.size))) return;
    vec4 color = stored_at(at);
    if (source.format == float32 || source.format > stereo_ir8) {
        bool is_sample = !any(isnan(color)) && !any(isinf(color));
        color = is_sample ? clamp(color, vec4(0), vec4(vec3(largest_half), 1)) : vec4(0);
    } else {
        color.rgb = mix(color.rgb / 12.92, pow((color.rgb + 0.055) / 1.055, vec3(2.4)), greaterThan(color.rgb, vec3(0.04045)));
    }
    imageStore(colors, at, color);
}
