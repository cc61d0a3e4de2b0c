// Lays `overlay.color` over a finished NV12 picture, from `overlay.corner` on, as coverage_at() says.
// An invocation takes 4 by 2 pixels.

void blend(int word, vec4 codes, vec4 share) {
    picture[word] = packUnorm4x8(mix(unpackUnorm4x8(picture[word]), codes, share));
}

void main() {
    ivec2 pixel = (overlay.corner & ~ivec2(3, 1)) + ivec2(4, 2) * ivec2(gl_GlobalInvocationID.xy);
    if (any(lessThan(pixel, ivec2(0))) || any(greaterThanEqual(pixel, view.padded_size))) return;
    vec3 signal = signal_of(clamp(overlay.color, 0, 1));
    vec4 sum = vec4(0);
    for (int row = 0; row < 2; ++row) {
        ivec2 left = pixel + ivec2(0, row);
        vec4 share = vec4(coverage_at(left), coverage_at(left + ivec2(1, 0)), coverage_at(left + ivec2(2, 0)),
                          coverage_at(left + ivec2(3, 0)));
        blend(luma_word(left), vec4(luma_of(signal)), share);
        sum += share;
    }
    blend(chroma_word(pixel), chroma_of(signal).xyxy, (sum.xxzz + sum.yyww) / 4);
}
