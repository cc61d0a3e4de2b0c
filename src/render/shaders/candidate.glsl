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

// Path lengths are positive, so the first word sorts by distance.
uvec4 pack_candidate(Candidate candidate) {
    vec3 radiance = min(candidate.radiance, 65000.0);
    return uvec4(floatBitsToUint(candidate.path_length), packHalf2x16(radiance.rg),
                 packHalf2x16(vec2(radiance.b, candidate.coverage)),
                 packUnorm2x16(vec2(0, candidate.transmittance)) | pack_normal(candidate.normal));
}

Candidate unpack_candidate(uvec4 words) {
    vec2 blue_and_coverage = unpackHalf2x16(words.z);
    return Candidate(uintBitsToFloat(words.x), unpack_normal(words.w), blue_and_coverage.y,
                     vec3(unpackHalf2x16(words.y), blue_and_coverage.x), unpackUnorm2x16(words.w).y);
}

uvec2 pack_identity(Identity identity) {
    return uvec2(identity.field, packHalf2x16(identity.to_previous));
}

Identity unpack_identity(uvec2 words) {
    return Identity(words.x, unpackHalf2x16(words.y));
}
