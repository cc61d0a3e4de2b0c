// Lays `overlay.color` over a finished BGRA picture, from `overlay.corner` on, as coverage_at() says.

void main() {
    ivec2 pixel = overlay.corner + ivec2(gl_GlobalInvocationID.xy);
    if (any(lessThan(pixel, ivec2(0))) || any(greaterThanEqual(pixel, view.size))) return;
    vec4 color = vec4(signal_of(clamp(overlay.color, 0, 1)).bgr, 1);
    int word = bgra_word(pixel);
    picture[word] = packUnorm4x8(mix(unpackUnorm4x8(picture[word]), color, coverage_at(pixel)));
}
