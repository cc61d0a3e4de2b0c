// The four functions that the engine asks for. `body.values` holds what client.cpp put there:
// the two sliders in x and y, and the pointer in z and w.

float body_distance(Body body, vec3 local) {
    vec3 wave = sin(5 * local + time);
    return 0.7 * (length(local) - 1 + 0.18 * body.values.x * wave.x * wave.y * wave.z);
}

float backdrop(vec3 origin, vec3 direction) {
    return direction.y < 0 ? -(origin.y + 0.01) / direction.y : far_away;
}

vec3 material(Surface surface) {
    vec2 pointer = surface.body.values.zw;
    vec3 to_light = normalize(vec3(4 * pointer.x - 2, 1.6 - pointer.y, 1));
    vec3 normal = surface.normal;
    float light = max(dot(normal, to_light), 0) * soft_shadow(surface.position + 0.03 * normal, to_light, 0.15);
    float open = ambient_visibility(surface.position, normal, 1);
    if (!surface.is_body) return vec3(0.03, 0.04, 0.06) * (0.4 * open + 2 * light);

    vec2 uv = vec2(atan(surface.local.z, surface.local.x), acos(normalize(surface.local).y)) / radians(90);
    vec3 color = surface.body.color * texture_at(uv).rgb;
    float highlight = pow(max(dot(normal, normalize(to_light + surface.to_eye)), 0), 80);
    return color * (0.12 * open + 1.8 * light) + 8 * surface.body.values.y * highlight * light;
}

Medium medium(vec3 origin, vec3 direction, float path_length) {
    float clear = exp(-0.03 * path_length);
    return Medium(vec3(0.03, 0.045, 0.08) * (1 - clear), vec3(clear));
}
