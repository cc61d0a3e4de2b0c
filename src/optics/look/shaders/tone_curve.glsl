// The one tone map, for the renderer's shaders and for C++.

const float bleach = 0.04F;  // The share of each primary that reaches the others, so that bright light turns white.
const float toe = 0.02F;     // Light well below this sinks to black, so that faint glow does not grey the picture.

// One primary of a pixel whose luminance is `brightness`, as linear light from 0 to 1.
float tone_curve(float primary, float brightness) {
    float light = primary + bleach * brightness * brightness;
    return light * light / ((light + toe) * (light + 1));
}
