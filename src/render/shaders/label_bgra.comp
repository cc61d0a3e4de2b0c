#version 460
#extension GL_GOOGLE_include_directive : require
// Lays a label over a finished BGRA picture, texel for pixel.

#include "view.glsl"
#include "picture.glsl"
#include "label.glsl"
#include "overlay_bgra.glsl"
