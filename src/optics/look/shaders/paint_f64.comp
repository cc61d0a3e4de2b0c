#version 460
#extension GL_GOOGLE_include_directive : require
#define FIELDLOOM_F64 1
#include "paint.glsl"
