// The claim's box, in a colour made of its last datum and a value.
bool lower(Ray ray, out Candidate candidate, inout vec3 motion) {
    vec2 span = span_in_box(ray);
    vec3 color = vec3(texelFetch(data, own.data_extent.x - 1).x, own.values[5], 0);
    candidate = Candidate(span.x, -ray.direction, 1, color, 0);
    return span.x < span.y;
}
