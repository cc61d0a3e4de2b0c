// Light is radiance, and in alpha the share that passes of whatever lies behind.
const vec4 clear = vec4(0, 0, 0, 1);

vec4 light_of(Candidate candidate) {
    return vec4(candidate.coverage * candidate.radiance, 1 - candidate.coverage * (1 - candidate.transmittance));
}

vec4 over(vec4 front, vec4 back) {
    return vec4(front.rgb, 0) + front.a * back;
}
