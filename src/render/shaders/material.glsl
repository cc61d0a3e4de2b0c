// The light that built-in lowerings are seen in: a sun, a sky and the ground's bounce. Y is up.

const vec3 to_sun = normalize(vec3(-0.55, 0.68, 0.48));
const vec3 sunlight = vec3(2.5, 2.3, 2.0);

vec3 ambient(vec3 direction) {
    return mix(vec3(0.09, 0.075, 0.07), vec3(0.26, 0.33, 0.48), 0.5 + 0.5 * direction.y);
}

// Lambert and GGX, with Kelemen's visibility. A surface is lit on whichever side the eye is.
Candidate surface(Ray ray, float path_length, vec3 normal, vec4 color) {
    normal = dot(normal, ray.direction) > 0 ? -normal : normal;
    vec3 base = color.rgb * claim.color;
    vec3 half_way = normalize(to_sun - ray.direction);
    float alpha = max(claim.roughness * claim.roughness, 0.03);
    float facing = max(dot(normal, half_way), 0);
    float lobe = alpha / (facing * facing * (alpha * alpha - 1) + 1);
    float grazing = max(dot(half_way, to_sun), 0.1);
    float lit = max(dot(normal, to_sun), 0);
    vec3 diffuse = base * (1 - claim.metallic) * (lit * sunlight + ambient(normal));
    vec3 specular = mix(vec3(0.04), base, claim.metallic) *
                    (lit * sunlight * lobe * lobe / (4 * grazing * grazing) + ambient(reflect(ray.direction, normal)));
    float opacity = clamp(color.a * claim.opacity, 0, 1);
    return Candidate(path_length, normal, opacity > 0 ? 1 : 0, opacity * (diffuse + specular + claim.emission * base),
        1 - opacity);
}
