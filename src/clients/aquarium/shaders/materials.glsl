// How the sand and each body take the light, and what light they give.

struct Skin {
    vec3 albedo;
    vec3 emission;
    vec3 normal;
    float gloss;
    float translucency;
};

float falloff(float full, float none, float x) {
    return 1 - smoothstep(full, none, x);
}

Skin sand_skin(vec3 position, float range) {
    vec2 p = position.xz;
    float drift = noise(0.45 * p);
    float phase = 9 * dot(p, vec2(0.45, 0.9)) + 9 * drift + 2 * noise(1.6 * p);
    float ripple = cos(phase + 0.5 * sin(phase)) * (0.15 + 0.85 * noise(0.3 * p + 7)) / (1 + 0.01 * range * range);
    float grain = (noise(70 * p) - 0.5) / (1 + 0.1 * range * range);
    vec3 albedo = mix(vec3(0.13, 0.23, 0.22), vec3(0.06, 0.15, 0.18), drift) * (1 + 0.6 * grain);
    return Skin(albedo, vec3(0), normalize(vec3(0.3 * ripple, 1, 0.55 * ripple)), 0, 0);
}

Skin fish_skin(Skin skin, vec3 p, float signal) {
    vec3 color = skin.albedo;
    float bar = abs(fract(1.75 * (p.x + 0.55 * p.y * p.y) + 0.62) - 0.5) + step(0.75, abs(p.x + 0.03));
    float on_fin = falloff(0.02, 0.045, abs(p.z)) * smoothstep(0.9, 1.1, length((p.xy - vec2(0.22, 0)) / vec2(0.74, 0.38)));
    float white = falloff(0.105, 0.125, bar) * (1 - on_fin);
    skin.albedo = mix(color * (1 - 0.96 * falloff(0.155, 0.175, bar) * (1 - on_fin)), vec3(0.85), white);
    skin.albedo *= 1 - 0.2 * on_fin * wave(12 * (p.y / (1.2 - p.x)) + 6 * p.x * step(-0.55, p.x));
    float eye = distance(p.xy, vec2(0.72, 0.07));
    skin.albedo = mix(skin.albedo, mix(vec3(0.002), vec3(0.9, 0.7, 0.3), smoothstep(0.04, 0.05, eye)), falloff(0.06, 0.068, eye));
    skin.emission = skin.albedo * (0.75 + 0.45 * skin.normal.y) + white * signal * vec3(0.6, 2.2, 3);
    skin.gloss = 0.5;
    skin.translucency = 0.2 + 0.6 * on_fin;
    return skin;
}

Skin ray_skin(Skin skin, vec3 p, float belly, float signal) {
    skin.albedo = mix(skin.albedo, vec3(0.6, 0.68, 0.72), belly * falloff(0.7, 1.5, abs(p.z)));
    vec2 lattice = 7 * vec2(p.x + 0.45 * abs(p.z), abs(p.z));
    vec3 chance = scramble(vec3(floor(lattice), 3));
    float spot = falloff(0.08, 0.2, length(fract(lattice) - 0.25 - 0.5 * chance.xy)) * chance.z;
    skin.emission = spot * (1.5 + 8 * signal) * vec3(0.15, 0.8, 1);
    skin.gloss = 0.35;
    return skin;
}

Skin jelly_skin(Skin skin, vec3 p, float rim, float signal) {
    vec3 color = skin.albedo;
    float height = p.y - 0.85;
    float on_bell = smoothstep(-0.16, -0.05, height);
    float ribs = falloff(0, 0.035, fold_in_eight(p.xz).y) * falloff(0.3, 0.52, height);
    float hem = falloff(0, 0.09, abs(height + 0.04));
    float heart = pow(1 - rim, 6) * smoothstep(-0.05, 0.25, height);
    float beads = 0.6 + 0.4 * wave(1.2 * p.y + 0.35 * time);
    vec3 bell = color * (0.3 + 2.6 * rim * rim + 0.9 * ribs) + mix(color, vec3(1, 0.8, 0.6), 0.45) * (1.8 * hem + 1.2 * heart);
    vec3 trail = mix(color, vec3(0.6, 0.8, 1), 0.25) * (0.4 + rim) * beads * exp(0.5 * height) * 1.6;
    skin.emission = mix(trail, bell, on_bell) * (2.2 + 5 * signal);
    skin.albedo *= 0.12;
    skin.gloss = 0.6;
    return skin;
}

Skin drop_skin(Skin skin, float rim, float signal) {
    vec3 film = 0.5 + 0.5 * cos(turn * (1.3 * rim + 0.25 * skin.normal.y + vec3(0, 0.33, 0.67)));
    skin.emission = skin.albedo * (0.3 + pow(1 - rim, 3) * (1.2 + 5 * signal)) + film * 2.5 * rim * rim;
    skin.albedo *= 0.15;
    skin.gloss = 1.5;
    return skin;
}

Skin rock_skin(Skin skin, vec3 position, float signal) {
    vec3 p = mat3(0.8, 0.36, -0.48, -0.6, 0.48, -0.64, 0, 0.8, 0.6) * position;
    vec2 pits = vec2(noise(7 * p), noise(19 * p.zxy)) - 0.5;
    float growth = noise(1.9 * p) + 0.4 * pits.x + 0.25 * pits.y;
    skin.normal = normalize(skin.normal + 0.7 * vec3(pits.y, pits.x, 0.5 * (pits.x - pits.y)));
    skin.albedo *= 0.8 + pits.x + pits.y;
    skin.albedo = mix(skin.albedo, vec3(0.14, 0.3, 0.08), smoothstep(0.52, 0.66, growth) * max(skin.normal.y, 0));
    skin.albedo = mix(skin.albedo, vec3(0.6, 0.1, 0.25), falloff(0.2, 0.3, growth));
    float polyp = falloff(0.04, 0.15, length(fract(7 * p) - 0.2 - 0.6 * scramble(floor(7 * p))));
    skin.emission = polyp * (1.5 + 6 * signal) * vec3(0.1, 0.9, 0.8);
    return skin;
}

Skin skin_of(Surface surface, float range) {
    if (!surface.is_body) return sand_skin(surface.position, range);
    Body body = surface.body;
    vec3 p = surface.local / size_of(body);
    float signal = signal_of(body);
    float rim = 1 - max(dot(surface.normal, surface.to_eye), 0);
    Skin skin = Skin(body.color, vec3(0), surface.normal, 0.05, 0);
    switch (body.shape) {
        case fish: return fish_skin(skin, p, signal);
        case ray: return ray_skin(skin, p, falloff(-0.3, 0.2, turn_into(body, surface.normal).y), signal);
        case jelly: return jelly_skin(skin, p, rim, signal);
        case drop: return drop_skin(skin, rim, signal);
        case rock: return rock_skin(skin, surface.position, signal);
        case anemone: {
            float tip = smoothstep(0.55, 1.15, length(p + vec3(0, 0.55, 0)));
            vec3 light = mix(body.color, vec3(1, 0.9, 0.7), 0.3 * tip) * (0.08 + tip * tip * (2.6 + 6 * signal));
            return Skin(0.5 * body.color, light, surface.normal, 0.3, 0.5);
        }
    }
    return Skin(body.color * 0.6, body.color * 0.5 * signal * smoothstep(0, 3, p.y), surface.normal, 0.2, 0.9);
}

vec3 material(Surface surface) {
    float range = distance(surface.position, view.eye.position);
    Skin skin = skin_of(surface, range);
    vec3 normal = skin.normal;
    vec3 lifted = surface.position + 0.02 * surface.normal;
    float facing = dot(normal, to_sun);
    float hazy = smoothstep(18, 24, range);  // The haze hides shadows, so none are traced there.
    float shade = facing <= 0 ? 0 : hazy < 1 ? mix(soft_shadow(lifted, to_sun, 0.11), 1, hazy) : 1;
    float open = surface.is_body ? 0.3 + 0.7 * smoothstep(-0.2, 0.7, surface.position.y) : 0.55 + 0.45 * shade;

    float footprint = range / (view.eye.focal_px * max(dot(surface.normal, surface.to_eye), 0.02));
    float pool = 0.6 + 1.7 * sun_pool(surface.position);
    vec3 sun = sunlight * exp(-0.7 * extinction * max(surface_height - surface.position.y - 5, 0)) * pool *
               caustics(surface.position, 25 * footprint * footprint + (surface.is_body ? 0.06 : 0));
    vec3 ambient = mix(vec3(0.03, 0.12, 0.14), vec3(0.02, 0.17, 0.42), 0.5 + 0.5 * normal.y) * open;

    vec3 diffuse = sun * (shade * max(facing, 0) + skin.translucency * 0.3 * (0.4 + 0.6 * abs(facing))) + ambient;
    float fresnel = 0.04 + 0.96 * pow(1 - max(dot(normal, surface.to_eye), 0), 4);
    float highlight = pow(max(dot(normal, normalize(to_sun + surface.to_eye)), 0), 70);
    vec3 sheen = 2 * sunlight * shade * highlight + 2.5 * fresnel * open * haze(reflect(-surface.to_eye, normal));
    return skin.albedo * diffuse + skin.gloss * sheen + skin.emission;
}
