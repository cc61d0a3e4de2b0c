// What a lowering says about one pixel. It is stored in two parts, so that compositing reads only the first.

struct Candidate {
    float path_length;    // From the eye, along the light's way.
    vec3 normal;          // World space.
    float coverage;       // The share of the pixel. At 0 there is no candidate, and nothing else here has a meaning.
    vec3 radiance;        // Linear BT.709, of the covered part.
    float transmittance;  // Of the covered part. 0 is opaque.
};

struct Identity {
    uint field;
    vec2 to_previous;  // Pixels from here to where the same thing was in the view's last frame.
};

// Normals are folded onto an octahedron (Meyer et al. 2010), with 8 bits to a side.
vec2 fold(vec2 point) {
    return (1 - abs(point.yx)) * mix(vec2(-1), vec2(1), greaterThanEqual(point, vec2(0)));
}

uint pack_normal(vec3 normal) {
    vec2 point = normal.xy / (abs(normal.x) + abs(normal.y) + abs(normal.z));
    return packSnorm4x8(vec4(normal.z < 0 ? fold(point) : point, 0, 0));
}

vec3 unpack_normal(uint bits) {
    vec2 point = unpackSnorm4x8(bits).xy;
    float z = 1 - abs(point.x) - abs(point.y);
    return normalize(vec3(z < 0 ? fold(point) : point, z));
}

const float brightest = 60000;  // Still finite in the half floats of the passes that follow.
const float fastest_px = 1024;

// Infinity and NaN are told by their bits, since a compiler may assume that floats are neither.
bvec4 are_finite(vec4 values) {
    return lessThan(floatBitsToUint(values) & 0x7fffffffu, uvec4(0x7f800000u));
}

// Path lengths are positive, so the first word sorts by distance. A primary keeps the 16 bits after its float's
// sign, which costs lavapipe a tenth of what packHalf2x16 does. Light that is negative or not finite becomes none.
uvec4 pack_candidate(Candidate candidate) {
    uvec3 bits = floatBitsToUint(candidate.radiance);
    bits = mix(uvec3(0), min(bits, floatBitsToUint(brightest)), lessThan(bits, uvec3(0x7f800000u)));
    uvec3 radiance = (bits + 0x4000u) << 1 & 0xffff0000u;
    return uvec4(floatBitsToUint(candidate.path_length) & 0x7ffffffcu, radiance.r | radiance.g >> 16,
                 radiance.b | packUnorm2x16(vec2(candidate.coverage, 0)),
                 packUnorm2x16(vec2(0, candidate.transmittance)) | pack_normal(candidate.normal));
}

Candidate unpack_candidate(uvec4 words) {
    vec3 radiance = uintBitsToFloat((uvec3(words.y, words.y << 16, words.z) & 0xffff0000u) >> 1);
    return Candidate(uintBitsToFloat(words.x), unpack_normal(words.w), unpackUnorm2x16(words.z).x, radiance,
                     unpackUnorm2x16(words.w).y);
}

// Says that a packed candidate is already the mean over its pixel, so that history could only blur it.
uvec4 as_filtered(uvec4 words) {
    return words | uvec4(1, 0, 0, 0);
}

bool is_filtered(uvec4 words) {
    return (words.x & 1) != 0;
}

// Says that it is the mean of four samples spread over its pixel.
uvec4 as_fourfold(uvec4 words) {
    return words | uvec4(2, 0, 0, 0);
}

bool is_fourfold(uvec4 words) {
    return (words.x & 2) != 0;
}

bool is_empty(uvec4 words) {
    return (words.z & 0xffffu) == 0;
}

// By its square root, since small errors in slow motion add up over a long history.
uvec2 pack_identity(Identity identity) {
    return uvec2(identity.field,
        packSnorm2x16(sign(identity.to_previous) * sqrt(abs(identity.to_previous) / fastest_px)));
}

Identity unpack_identity(uvec2 words) {
    vec2 root = unpackSnorm2x16(words.y);
    return Identity(words.x, root * abs(root) * fastest_px);
}
