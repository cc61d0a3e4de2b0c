// The colours of the diagnostic views, as optics::Diagnostic numbers them.

const int diagnostic_paths = 1;
const int diagnostic_normals = 2;
const int diagnostic_depth = 3;
const int diagnostic_steps = 4;
const int diagnostic_media = 5;
const int diagnostic_straight = 6;

// The light that the tone map shows as nearly this signal.
vec3 as_light(vec3 signal) {
    vec3 shown = 0.8 * signal * signal;
    return shown / (1 - shown);
}

// From dark blue at 0, through red, to pale yellow at 1.
vec3 heat(float value) {
    float share = clamp(value, 0, 1);
    return vec3(0.12 + 0.88 * smoothstep(0, 0.65, share), 0.08 + 0.9 * share * share * share,
                0.35 + 0.25 * sin(7.5 * share) + 0.2 * share * share * share);
}

// Grey, with a hue for each medium on the way, and paler for each portal and throat.
vec3 media_signal(Ending ending, float facing) {
    vec3 tint = vec3(0);
    uint media = uint(ending.media);
    for (uint left = media; left != 0; left &= left - 1) {
        tint += 0.6 + 0.4 * cos(2.4 * findLSB(left) + vec3(3.4, 1.3, 5.5));
    }
    vec3 color = media == 0 ? vec3(0.5) : tint / bitCount(media);
    return mix(vec3(1), color, exp2(-ending.portals - ending.throats)) * (0.5 + 0.5 * facing);
}

// `distance` is the path length that the depth view shows in the middle of its scale.
vec3 diagnose(int diagnostic, Sight sight, float distance) {
    Ending ending = sight.ending;
    bool is_hit = ending.outcome == outcome_hit;
    if (diagnostic == diagnostic_paths) return 0.12 * sight.radiance / (1 + sight.radiance);
    if (diagnostic == diagnostic_steps) return as_light(heat(log2(max(ending.steps, 1)) / 7));
    if (ending.outcome == outcome_exhausted || ending.outcome == outcome_absorbed) return sight.radiance;
    if (diagnostic == diagnostic_normals) return is_hit ? as_light(0.5 + 0.5 * sight.shade.normal) : vec3(0);
    if (diagnostic == diagnostic_depth) {
        return is_hit ? as_light(heat(0.5 - log2(ending.path_length / distance) / 4)) : vec3(0);
    }
    if (diagnostic == diagnostic_media) {
        return as_light(media_signal(ending, -dot(sight.shade.normal, ending.direction)));
    }
    return sight.radiance;
}
