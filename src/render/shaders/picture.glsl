// The finished picture, at binding 1: NV12 in BT.709's matrix and limited range. A word holds the luma of four
// pixels in a row, or the chroma of 4 by 2.

layout(binding = 1) buffer Picture { uint picture[]; };

// A view may ask for a word of blue, green, red and alpha to each pixel instead.
int bgra_word(ivec2 pixel) {
    return pixel.y * view.padded_size.x + pixel.x;
}

int luma_word(ivec2 pixel) {
    return (pixel.y * view.padded_size.x + pixel.x) >> 2;
}

int chroma_word(ivec2 pixel) {
    return luma_word(ivec2(pixel.x, view.padded_size.y + (pixel.y >> 1)));
}

// From linear light, 0 to 1, to the signal that shows it. A square root is between BT.709's camera curve and its
// display's, and much cheaper than either.
vec3 signal_of(vec3 light) {
    return sqrt(light);
}

const vec3 luma_weights = vec3(0.2126, 0.7152, 0.0722);

// Both give codes divided by 255.
float luma_of(vec3 signal) {
    return (16 + 219 * dot(signal, luma_weights)) / 255;
}

vec2 chroma_of(vec3 signal) {
    return (128 + 112 * (signal.br - dot(signal, luma_weights)) / (1 - luma_weights.br)) / 255;
}
