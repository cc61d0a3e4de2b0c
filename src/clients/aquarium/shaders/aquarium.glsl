// The aquarium's four functions are in these files. Save any of them while it runs.
#include "shapes.glsl"
#include "water.glsl"
#include "materials.glsl"
