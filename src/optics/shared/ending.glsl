// What shading gets of a ray. Counts and indices are whole numbers.

#ifndef Ending  // As narrowing.glsl defines it, for a second reading.
CONSTANT int outcome_hit = 0;
CONSTANT int outcome_escaped = 1;
CONSTANT int outcome_absorbed = 2;
CONSTANT int outcome_exhausted = 3;
#endif

struct Ending {
    Real outcome;
    Real object;  // Its place in the world's objects, or −1.
    Vec3 position;
    Vec3 direction;  // Of length 1.
    Vec3 normal;     // Of length 1: out of a solid, along a flat shape's own normal, and smooth on a mesh.
    // A mesh's own texture coordinates. On a box's face they run from 0 to 1; on a disk from −1 to 1 across it; on a
    // plane they are lengths from its point. A sphere has none: use the normal.
    Real u;
    Real v;
    Vec3 color;  // Of a mesh's vertices, and otherwise white.
    Real path_length;
    Real steps;
    Real throats;
    Real portals;
    Real boundaries;  // How often it entered, left or was reflected by a medium.
    Real media;       // Bit (i mod 24) is set if it was ever in medium i.
    // The light's conserved energy, and its angular momentum about a black hole's axis, positive with positive spin.
    // They are scaled so that the ray starts with a coordinate speed of 1. With no black hole they are 1 and 0.
    Real energy;
    Real angular_momentum;
};
