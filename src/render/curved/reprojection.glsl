// Where the last frame showed what a pixel shows now. No camera matrix can say that of bent light, so Newton's method
// looks for the ray's end among the last frame's. The includer declares `previous_ends`.

// What a ray ended on, and where: a point, or a direction if that is the sky.
struct End {
    vec3 place;
    uint kind;  // Equal for ends on one thing, reached through as many portals and throats.
    vec2 jitter;
};

// The jitter takes a byte for each axis.
uvec4 pack_end(End end) {
    return uvec4(floatBitsToUint(end.place), end.kind << 16 | packSnorm4x8(vec4(end.jitter, 0, 0)));
}

End previous_end(ivec2 pixel) {
    uvec4 words = imageLoad(previous_ends, clamp(pixel, ivec2(0), view.size - 1));
    return End(uintBitsToFloat(words.xyz), words.w >> 16, unpackSnorm4x8(words.w).xy);
}

// How the end moves with one pixel along an axis, from whichever side changes less and so has no edge. 0 if neither
// shows the same thing.
vec3 slope_at(ivec2 pixel, End here, ivec2 axis) {
    End after = previous_end(pixel + axis);
    End before = previous_end(pixel - axis);
    vec3 ahead = after.kind == here.kind ? after.place - here.place : vec3(0);
    vec3 behind = before.kind == here.kind ? here.place - before.place : vec3(0);
    float ahead_size = dot(ahead, ahead);
    float behind_size = dot(behind, behind);
    return ahead_size > 0 && (behind_size == 0 || ahead_size < behind_size) ? ahead : behind;
}

// Improves a guess at the motion, in pixels, and says whether it found the end.
bool find_previous(ivec2 pixel, End end, inout vec2 motion) {
    vec2 now = vec2(pixel) + end.jitter;
    vec2 then = now + motion;
    for (int attempt = 0; attempt < 5; ++attempt) {
        ivec2 at = clamp(ivec2(round(then)), ivec2(0), view.size - 1);
        End old = previous_end(at);
        vec3 across = slope_at(at, old, ivec2(1, 0));
        vec3 down = slope_at(at, old, ivec2(0, 1));
        vec3 area = cross(across, down);
        if (old.kind != end.kind || !(dot(area, area) > 0)) return false;
        vec3 miss = end.place - old.place;
        vec2 way = vec2(dot(cross(miss, down), area), dot(cross(across, miss), area)) / dot(area, area);
        then = vec2(at) + old.jitter + clamp(way, -32, 32);
        if (all(lessThan(abs(way), vec2(1.25)))) {
            motion = then - now;
            return true;
        }
    }
    return false;
}

// `straight` is the motion that straight light would have. It stands if the search fails, as where something has just
// come into view, and the resolve then judges it.
vec2 motion_of(ivec2 pixel, End end, vec2 straight) {
    for (int start = 0; start < 2; ++start) {
        vec2 motion = start == 0 ? straight : vec2(0);
        if (find_previous(pixel, end, motion)) return motion;
    }
    return straight;
}
