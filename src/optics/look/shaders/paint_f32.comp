#version 460
#extension GL_GOOGLE_include_directive : require
#define FIELDLOOM_F64 0
#include "paint.glsl"
