// The GLSL side of what the shading source needs beside shared/prelude.glsl; fetching.hpp is the C++ side.
// A Word is 32 bits for each ray, with +, *, ^, & and >>. Define FIELDLOOM_LOOK_BINDING first.

layout(binding = FIELDLOOM_LOOK_BINDING) uniform usamplerBuffer look_words;

layout(constant_id = 8) const int look_features = -1;

bool look_uses(int features) { return (look_features & features) != 0; }

#define Word uint

// Of a whole number, which may be negative.
Word word_of(Real whole) { return uint(int(whole)); }
// Of one below 2²⁴.
Real real_of(Word word) { return Real(word); }
Real bits_as_real(Word word) { return Real(uintBitsToFloat(word)); }

Quad look_quad(int quad) { return Quad(uintBitsToFloat(texelFetch(look_words, quad))); }

Word look_word(Word index) {
    uvec4 words = texelFetch(look_words, int(index >> 2));
    uvec2 pair = (index & 2) != 0 ? words.zw : words.xy;
    return (index & 1) != 0 ? pair.y : pair.x;
}
