// Images, noise and the colour of heat.

CONSTANT Scalar pi = Scalar(EXACT(3.141592653589793));

// From 0 at `from` to 1 at `to`, with no kink.
FUNCTION Real ease(Real from, Real to, Real x) {
    Real share = clamp((x - from) / (to - from), Real(0), Real(1));
    return share * share * (3 - 2 * share);
}

FUNCTION Real is_odd(Real whole) {
    return 2 * fract(whole * 0.5);
}

FUNCTION Vec3 along_axes(int axes, Vec3 vector) {
    return Vec3(dot(vector, xyz(look_quad(axes))), dot(vector, xyz(look_quad(axes + 1))),
                dot(vector, xyz(look_quad(axes + 2))));
}

FUNCTION Vec3 texel(Word index) {
    Word bits = look_word(index);
    Real unit = bits_as_real(((bits >> 27) + 103U) * 8388608U);
    return Vec3(real_of(bits & 511U), real_of(bits >> 9 & 511U), real_of(bits >> 18 & 511U)) * unit;
}

FUNCTION Word within(Real place, Scalar count, bool wraps) {
    Real wrapped = wraps ? place - count * floor((place + 0.5) / count) : place;
    return word_of(clamp(wrapped, Real(0), Real(count - 1)));
}

// Bilinear. The image lies from 0 to 1, right and down.
LARGE_FUNCTION Vec3 image_at(Quad image, Real u, Real v) {
    Real x = u * image.y - 0.5;
    Real y = v * image.z - 0.5;
    Word first = word_of(image.x) * 4U;
    Word left = first + within(floor(x), image.y, image.w > 0);
    Word right = first + within(floor(x) + 1, image.y, image.w > 0);
    Word above = within(floor(y), image.z, image.w > 1) * word_of(image.y);
    Word below = within(floor(y) + 1, image.z, image.w > 1) * word_of(image.y);
    return mix(mix(texel(above + left), texel(above + right), fract(x)),
               mix(texel(below + left), texel(below + right), fract(x)), fract(y));
}

// Seen from outside a sphere, longitude runs to the right from the back at −X, and latitude down from +Z; both to 1.
FUNCTION Real longitude(Vec3 direction) {
    return 0.5 + arc_tangent(direction.y, direction.x) * (0.5 / pi);
}

FUNCTION Real latitude(Vec3 direction) {
    return arc_tangent(sqrt(direction.x * direction.x + direction.y * direction.y), direction.z) * (1 / pi);
}

FUNCTION Word scrambled(Word word) {
    Word mixed = (word ^ word >> 15) * 0x2c1b3c6dU;
    return (mixed ^ mixed >> 13) * 0x297a2d39U;
}

// From 0 to 1.
FUNCTION Real chance(Word word) {
    return real_of(scrambled(word) >> 8) * (1.0 / 16777216);
}

FUNCTION Word cell_of(Vec3 whole) {
    return word_of(whole.x) * 0x8da6b343U + word_of(whole.y) * 0xd8163841U + word_of(whole.z) * 0xcb1ab31fU;
}

FUNCTION Real noise_in_layer(Word cell, Vec3 share) {
    return mix(mix(chance(cell), chance(cell + 0x8da6b343U), share.x),
               mix(chance(cell + 0xd8163841U), chance(cell + 0x65bceb84U), share.x), share.y);
}

// Octaves of value noise, from 0 to 1. Each is turned, so that no lattice shows.
LARGE_FUNCTION Real cloud(IN(Vec3) start, int octaves) {
    Vec3 point = start;
    Real sum = 0.5;
    Real weight = 0.5;
    for (int octave = 0; octave < octaves; ++octave) {
        Vec3 whole = floor(point);
        Vec3 part = point - whole;
        Vec3 share = part * part * (Vec3(3) - part * 2);
        Word cell = cell_of(whole);
        sum += weight * (mix(noise_in_layer(cell, share), noise_in_layer(cell + 0xcb1ab31fU, share), share.z) - 0.5);
        weight *= 0.56;
        point = Vec3(1.6 * point.y + 1.2 * point.z + 7, 0.72 * point.y - 1.6 * point.x - 0.96 * point.z,
                     1.28 * point.z - 1.2 * point.x - 0.96 * point.y + 3);
    }
    return sum;
}

// A blackbody's light, in the units of the look's table.
LARGE_FUNCTION Vec3 blackbody(Real kelvin) {
    Real warm = max(kelvin, Real(coldest_k));
    Real place = blackbody_steps * warm / (warm + white_k);
    Word index = word_of(floor(place) + 4 * look_blackbody);
    return mix(texel(index), texel(index + 1U), fract(place)) / max(exponential(photon_k / warm) - 1, Real(1e-6));
}
