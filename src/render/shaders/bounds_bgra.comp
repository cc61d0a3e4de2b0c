#version 460
#extension GL_GOOGLE_include_directive : require

#include "view.glsl"
#include "picture.glsl"
#include "bounds.glsl"
#include "overlay_bgra.glsl"
