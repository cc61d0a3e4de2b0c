// The sand, the light that comes down through the waves, and the water in between.

const vec3 to_sun = normalize(vec3(-0.42, 1, -0.12));
const vec3 sunlight = vec3(1.5, 2.0, 2.0);
const vec3 extinction = vec3(0.16, 0.08, 0.06);  // For each unit of the way: red goes first.
const float surface_height = 9;
const float sand_height = -0.12;

vec3 scramble(vec3 p) {
    float seed = fract(dot(p, vec3(0.8191725, 0.6710436, 0.5497005)));
    return fract(seed * (seed + 3) * vec3(171.3, 239.7, 311.9));
}

float noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 share = smoothstep(0, 1, p - cell);
    vec4 corners = vec4(0, 1, 57, 58) + cell.x + 57 * cell.y;
    corners = fract(corners * 0.1317);
    corners = fract(corners * (corners + 27.31) * (corners + 3.7) * 9.1);
    return mix(mix(corners.x, corners.y, share.x), mix(corners.z, corners.w, share.x), share.y);
}

float noise(vec3 p) {
    float level = floor(p.y);
    return mix(noise(p.xz + 17 * level), noise(p.xz + 17 * level + 17), smoothstep(0, 1, p.y - level));
}

// Where the sunbeam through a point came in at the surface.
vec2 entry_of(vec3 position) {
    return position.xz + to_sun.xz * ((surface_height - position.y) / to_sun.y);
}

// Each train of waves bends light in proportion to its curvature. The light is thickest where the map from the surface
// to the floor folds over, which is where that map's determinant passes through zero.
vec3 caustics(vec3 position, float blur) {
    vec2 entry = entry_of(position);
    vec3 bend = vec3(0);  // The Hessian: xx, yy and xy.
    vec2 heading = vec2(0.8, 0.6);
    float frequency = 7;
    for (int train = 0; train < 7; ++train) {
        float phase = frequency * dot(heading, entry) + 0.55 * sqrt(frequency) * time + 2.4 * train * train;
        bend += sin(phase) * vec3(heading * heading, heading.x * heading.y);
        entry += heading * (0.55 * cos(phase) / frequency);
        heading = mat2(-0.7374, 0.6755, -0.6755, -0.7374) * heading;
        frequency *= 1.13;
    }
    const vec3 focus = vec3(0.52, 0.526, 0.532);  // Blue is bent the most.
    vec3 determinant = (1 + focus * bend.x) * (1 + focus * bend.y) - focus * focus * bend.z * bend.z;
    float softness = 0.006 + blur;
    return mix(0.12 + 0.3 * inversesqrt(determinant * determinant + softness), vec3(0.65), min(blur, 1));
}

// Drifting patches where more sun than usual comes down.
float sun_pool(vec3 position) {
    return smoothstep(0.15, 0.95, noise(0.3 * entry_of(position) + vec2(0.05, 0.03) * time));
}

// The light of deep water, as seen in a direction.
vec3 haze(vec3 direction) {
    float up = smoothstep(-0.25, 0.75, direction.y);
    float sunward = max(dot(direction, normalize(to_sun + vec3(0, 0, -0.9))), 0);
    return mix(vec3(0.001, 0.02, 0.075), vec3(0.001, 0.085, 0.34), up) + vec3(0.03, 0.55, 1.0) * pow(sunward, 8);
}

float backdrop(vec3 origin, vec3 direction) {
    return direction.y < 0 ? (sand_height - origin.y) / direction.y : far_away;
}

// Bright patches of the surface send down beams with a Gaussian profile, which a ray crosses in closed form, so the
// shafts have no noise. The beams repeat, and of each the copy nearest the middle of the view shows.
float light_shafts(vec3 origin, vec3 direction, float path_length) {
    const int beams = 36;
    const float period = 20;
    vec2 start = entry_of(origin);
    vec2 heading = entry_of(origin + direction) - start;
    float slowness = 1 / (dot(heading, heading) + 0.01);
    vec2 middle = entry_of(origin + 9 * view.eye.forward);
    vec2 drift = 0.5 * vec2(wave(0.021 * time), wave(0.017 * time)) - middle;
    vec2 across = normalize(vec2(-heading.y, heading.x) + 1e-6);
    float miss_of_corner = dot(middle - period / 2 - start, across);
    float light = 0;
    // A low-discrepancy sequence: the place within the period, and a number that is the beam's own.
    vec3 chance = vec3(fract(vec2(0.5097554, 0.1396806) + drift / period), 0.763932);
    for (int beam = 0; beam < beams; ++beam) {
        chance += vec3(0.7548777, 0.5698403, 0.381966);
        chance -= step(1, chance);
        float radius = 0.09 + 0.5 * chance.z * chance.z * chance.z;
        float miss = miss_of_corner + dot(chance.xy, period * across);
        if (abs(miss) > 2.6 * radius) continue;

        vec2 offset = period * (chance.xy - 0.5);
        float way = dot(middle + offset - start, heading) * slowness;
        float depth = surface_height - origin.y - way * direction.y;
        float flicker = 0.65 + 0.35 * wave(0.07 * time * (0.5 + chance.z) + 11 * chance.z);
        float seen = smoothstep(-1.5, 1.5, path_length - way) * smoothstep(1, 6, way) * smoothstep(-1, 1, depth) *
                     (1 - smoothstep(0.35, 0.5, max(abs(offset.x), abs(offset.y)) / period));
        light += flicker * seen * (0.45 + radius) *
                 exp(-miss * miss / (radius * radius) - 0.45 * abs(depth) - 0.04 * abs(way));
    }
    // Water scatters mostly forwards, so the shafts are faint from above.
    light *= sqrt(slowness) * (0.06 + 0.94 * smoothstep(-0.5, 0.2, direction.y));
    return light / (1 + 2 * light);
}

// The glow that singing bodies spread in the water: the integral of an inverse square along the ray.
vec3 halos(vec3 origin, vec3 direction, float path_length) {
    vec3 light = vec3(0);
    for (int index = 0; index < body_count; ++index) {
        Body body = body_at(index);
        float strength = body.shape == jelly ? 1 : body.shape == drop ? 0.5 : body.shape == anemone ? 0.35 : 0;
        if (strength == 0) continue;
        vec3 offset = body.center + vec3(0, body.shape == jelly ? 0.8 * size_of(body) : 0, 0) - origin;
        float along = dot(offset, direction);
        float miss = (dot(offset, offset) - along * along) / (size_of(body) * size_of(body));
        if (miss > 30) continue;
        float seen = (1 - miss / 30) * smoothstep(-1, 1, (path_length - along) / size_of(body)) * smoothstep(0, 1, along);
        light += body.color * (strength * (0.35 + signal_of(body)) * seen / ((0.7 + miss) * (1 + 0.5 * miss)));
    }
    return 0.4 * light;
}

// Specks that drift down, one to a cell, looked for at a few points along the ray.
float marine_snow(vec3 origin, vec3 direction, float path_length) {
    float light = 0;
    origin += vec3(0.03, 0.05, 0.01) * time;
    const float side = 1.2;
    for (float way = 2; way < min(path_length, 7); way += side) {
        vec3 cell = floor((origin + way * direction) / side);
        vec3 chance = scramble(cell);
        vec3 offset = side * (cell + 0.1 + 0.8 * chance) - origin;
        float along = dot(offset, direction);
        float miss = length(offset - along * direction) / (0.004 + 0.0011 * along);
        light += max(1 - miss * miss, 0) * chance.x / (1 + 0.5 * along);
    }
    return light;
}

// The surface from below: ripples that let the sky through.
vec3 ceiling(vec3 origin, vec3 direction, float path_length) {
    float way = (surface_height - origin.y) / max(direction.y, 1e-3);
    if (way < 0 || way > min(path_length, 45)) return vec3(0);
    vec2 entry = origin.xz + way * direction.xz;
    float ripples = noise(0.9 * entry + 2.5 * noise(0.5 * entry + 0.2 * time) - 0.25 * time);
    return vec3(1.4, 1.9, 1.9) * pow(ripples, 4) * exp(-1.9 * extinction * way);
}

Medium medium(vec3 origin, vec3 direction, float path_length) {
    vec3 clear = exp(-extinction * path_length * (0.35 + 0.04 * min(path_length, 100)));
    vec3 light = haze(direction) * (1 - clear) + ceiling(origin, direction, path_length) +
                 vec3(1.1, 3.9, 4.9) * light_shafts(origin, direction, path_length) +
                 halos(origin, direction, path_length) + vec3(0.6, 0.9, 1) * marine_snow(origin, direction, path_length);
    // The corners of the picture darken, as through a diver's mask.
    float vignette = 0.3 + 0.7 * smoothstep(0.68, 0.97, dot(direction, view.eye.forward));
    return Medium(vignette * light, vignette * clear);
}
