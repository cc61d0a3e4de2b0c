#version 460
#extension GL_GOOGLE_include_directive : require
// Lays a label over the finished picture, texel for pixel.

#include "view.glsl"
#include "picture.glsl"
#include "label.glsl"
#include "overlay_nv12.glsl"
