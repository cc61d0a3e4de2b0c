// A pixel's candidates from near to far. The includer declares `candidates`.

#include "light.glsl"

struct Layered {
    uvec4 words;
    int layer;
};

const Layered before_all = Layered(uvec4(0), -1);

// Layers are in the order of their claims' ids, so neither does a tie show the order of submission.
bool precedes(Layered a, Layered b) {
    return a.words.x != b.words.x ? a.words.x < b.words.x : a.layer < b.layer;
}

Layered next_after(Layered last, ivec2 pixel, int layers) {
    Layered next = Layered(uvec4(~0u, 0, 0, 0), layers);
    for (int layer = 0; layer < layers; ++layer) {
        Layered other = Layered(imageLoad(candidates, ivec3(pixel, layer)), layer);
        bool better = precedes(last, other) && precedes(other, next);
        next.words = better ? other.words : next.words;
        next.layer = better ? layer : next.layer;
    }
    return next;
}
