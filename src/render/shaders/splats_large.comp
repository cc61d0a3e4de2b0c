#version 460
#extension GL_GOOGLE_include_directive : require

#include "splats.glsl"
#include "raster_large.glsl"
