// The bodies. Each shape is made at size 1, looks along +X, and must fit its box in bodies.cpp.

const int fish = 0;
const int ray = 1;
const int jelly = 2;
const int drop = 3;
const int rock = 4;
const int anemone = 5;
const int kelp = 6;

float size_of(Body body) { return body.values.x; }
float stroke_of(Body body) { return body.values.y; }  // In radians.
float signal_of(Body body) { return body.more_values.x; }  // The loudness of its voice.
float seed_of(Body body) { return body.values.z; }

const float turn = 6.2831853;

// Like a sine of `turns` whole turns, for a tenth of the cost without a GPU.
float wave(float turns) {
    float x = 2 * fract(turns) - 1;
    return 4 * x * (abs(x) - 1);
}

vec3 wave(vec3 turns) {
    vec3 x = 2 * fract(turns) - 1;
    return 4 * x * (abs(x) - 1);
}

// Not exact, but never much too long (Quilez's bound).
float ellipsoid(vec3 p, vec3 radii) {
    float scaled = length(p / radii);
    return scaled * (scaled - 1) / (length(p / (radii * radii)) + 1e-6);
}

// A thin plate across Z, with an elliptical outline.
float fin(vec3 p, vec2 radii) {
    float outline = (length(p.xy / radii) - 1) * min(radii.x, radii.y);
    return length(vec2(max(outline, 0), p.z)) - 0.012;
}

float fish_distance(vec3 p, float stroke) {
    float aft = max(0.55 - p.x, 0);
    p.z += 0.11 * aft * aft * wave(stroke / turn + 0.45 * p.x);
    float trunk = ellipsoid(p - vec3(0.22, 0, 0), vec3(0.74, 0.38, 0.2));
    trunk = smooth_min(trunk, ellipsoid(p + vec3(0.45, 0, 0), vec3(0.3, 0.11, 0.05)), 0.12);
    vec3 tail = vec3(p.x + 0.8 + 0.45 * abs(p.y) - 0.04, p.yz);
    vec3 back = vec3(p.x - 0.05 + 0.7 * abs(p.y) - 0.2, p.y - 0.05, p.z);
    vec3 side = vec3(p.x - 0.25, p.y + 0.1 - 0.4 * (p.x - 0.25), abs(p.z) - 0.26 + 0.5 * (p.x - 0.25));
    float fins = min(min(fin(tail, vec2(0.17, 0.38)), fin(back, vec2(0.42, 0.52))), fin(side, vec2(0.17, 0.09)));
    return 0.8 * smooth_min(trunk, fins, 0.05);
}

float ray_distance(vec3 p, float stroke) {
    p.x -= 0.55;
    p.z = abs(p.z);
    p.y -= (0.02 + 0.15 * p.z * p.z) * wave(stroke / turn + 0.16 * (p.x - p.z));
    // The wings sweep back and taper to their tips.
    float span = min(p.z / 1.65, 1);
    float chord = 0.72 * (1 - span) * (1 - 0.35 * span) + 0.012;
    float along = p.x + 0.5 * span * span - 0.1 * span;
    float outline = 0.7 * max(abs(along) - chord, p.z - 1.65);
    float thickness = 0.2 * max(-outline, 0) * (1 - 0.8 * span);
    float wings = length(vec2(max(outline, 0), max(abs(p.y) - thickness, 0))) - 0.012;
    float trunk = ellipsoid(p - vec3(0.05, 0.02, 0), vec3(0.72, 0.16, 0.3));
    float horns = ellipsoid(p - vec3(0.8, -0.03, 0.2), vec3(0.22, 0.06, 0.04));
    float tail = length(p - vec3(clamp(p.x, -2.1, 0), 0, 0)) - 0.03 - 0.011 * max(p.x, -2.1);
    return 0.9 * smooth_min(smooth_min(wings, trunk, 0.16), min(horns, tail), 0.07);
}

// Folds the plane into a sixteenth of a turn round the X axis, so that one shape there stands for eight.
vec2 fold_in_eight(vec2 p) {
    p = abs(p);
    p = vec2(max(p.x, p.y), min(p.x, p.y));
    const vec2 mirror = vec2(-0.3826834, 0.9238795);
    return p - 2 * max(dot(p, mirror), 0) * mirror;
}

float jelly_distance(vec3 p, float stroke) {
    p.y -= 0.85;
    float squeeze = wave(stroke / turn + 0.3 * p.y);
    float below = max(-p.y, 0);
    p.xz += 0.07 * below * vec2(wave(stroke / turn + 0.55 * p.y), wave(stroke / turn + 0.42 * p.y + 0.3));
    float width = 0.56 + 0.06 * squeeze;
    vec2 sector = fold_in_eight(p.xz);
    float bell = ellipsoid(p, vec3(width, 0.52 - 0.04 * squeeze, width));
    bell = -smooth_min(-bell, p.y + 0.1 - 1.4 * sector.y * sector.y, 0.1);
    float reach = width * (0.86 - 0.16 * below);
    float threads = length(vec3(sector - vec2(reach, 0), max(p.y, 0) + max(below - 2.2, 0))) - 0.013 + 0.004 * below;
    vec2 quarter = abs(p.xz) - 0.08 - 0.025 * vec2(wave(3.1 * p.y), wave(2.3 * p.y));
    float arms = length(vec3(quarter, max(p.y, 0) + max(below - 1.35, 0))) - 0.065 + 0.036 * min(below, 1.5);
    return 0.9 * smooth_min(bell, min(threads, arms), 0.04);
}

float rock_distance(vec3 p, float seed) {
    vec3 broad = wave(0.33 * p + 0.21 * p.yzx + 7 * seed);
    vec3 fine = wave(1.13 * p.zxy + 0.3 * broad + seed);
    float lumps = 0.16 * (broad.x * broad.y + 0.6 * broad.z) + 0.05 * fine.x * fine.y + 0.02 * fine.z;
    return 0.85 * (ellipsoid(p, vec3(1, 0.7, 0.85)) + lumps);
}

// Fingers that fan out from a point under the foot: a lattice of directions, repeated.
float anemone_distance(vec3 p, float stroke) {
    p.y += 0.55;
    float out_by = length(p);
    p.xz += 0.07 * out_by * out_by * vec2(wave(stroke / turn + 0.3 * p.z), wave(stroke / turn + 0.3 * p.x + 0.25));
    vec2 slope = p.xz / max(p.y + 0.9 * out_by, 0.05);
    vec2 cell = round(slope / 0.2) * 0.2;
    cell *= step(length(cell), 0.62);
    float flat_part = dot(cell, cell);
    float rise = (sqrt(1 + 0.19 * flat_part) - 0.9 * flat_part) / (1 + flat_part);
    vec3 finger = vec3(cell.x * (rise + 0.9), rise, cell.y * (rise + 0.9));
    float along = clamp(dot(p, finger), 0, 1.05 - 0.7 * flat_part + 0.1 * wave(37 * cell.x + 23.3 * cell.y));
    float fingers = distance(p, along * finger) - 0.035 - 0.02 * along;
    // A neighbour may be nearer than this cell's own finger.
    fingers = min(fingers, max(0.08, out_by - 1.15));
    return 0.7 * smooth_min(fingers, out_by - 0.36, 0.08);
}

float kelp_distance(vec3 p, float stroke) {
    float height = p.y + 3;
    p.xz += 0.055 * height * vec2(wave(stroke / turn - 0.17 * height), 0.6 * wave(stroke / turn - 0.13 * height + 0.4));
    // Four ribbons, each twisting as it rises.
    vec2 side = sign(p.xz);
    vec2 across = abs(p.xz) - 0.14 - 0.03 * height;
    float twist = 0.21 * height + 0.13 * side.x + 0.29 * side.y;
    vec2 edge = normalize(vec2(wave(twist), wave(twist + 0.25)));
    float left = 4.9 + 0.5 * side.x + 0.35 * side.y - height;
    float width = 0.13 * clamp(left, 0, 1) * clamp(height, 0.2, 1) * (1 + 0.12 * wave(2.3 * height));
    float ribbon = length(vec3(across - edge * clamp(dot(across, edge), -width, width), max(-left, 0))) - 0.012;
    return 0.9 * min(ribbon, max(0.14, length(p.xz) - 0.6));
}

float body_distance(Body body, vec3 local) {
    vec3 p = local / size_of(body);
    float stroke = stroke_of(body);
    float gap;
    switch (body.shape) {
        case fish: gap = fish_distance(p, stroke); break;
        case ray: gap = ray_distance(p, stroke); break;
        case jelly: gap = jelly_distance(p, stroke); break;
        case rock: gap = rock_distance(p, seed_of(body)); break;
        case anemone: gap = anemone_distance(p, stroke); break;
        case kelp: gap = kelp_distance(p, stroke); break;
        default: gap = length(p) - 0.5 - 0.06 * min(signal_of(body), 1);
    }
    return gap * size_of(body);
}
