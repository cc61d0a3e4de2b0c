// The view being drawn, at binding 0. It matches ViewConstants in view.cpp.
// Screen positions are in pixels, right and down from the top left corner, so pixel centres end in .5.
// The jitter moves the scene under the pixels. A lowering that filters its own candidates sets it to 0 as it starts.

struct Eye {
    vec3 position;
    float focal_px;
    vec3 right;
    vec3 down;
    vec3 forward;
};

struct View {
    Eye eye;
    Eye previous_eye;
    vec3 background;
    ivec2 size;
    ivec2 padded_size;  // Of every target: whole blocks of 4 by 4.
    vec2 jitter;        // From a pixel's centre to where this frame samples it.
    uint frame;         // Since the history was last emptied.
};

// Constants are copied as a shader starts, because inside a loop or a branch lavapipe fetches them lane by lane.
layout(binding = 0) uniform ViewBlock { View view_block; };
View view = view_block;

vec2 principal_point() {
    return 0.5 * vec2(view.size) - view.jitter;
}

// Gives the screen position, and the depth along the eye's axis.
vec3 project(Eye eye, vec3 point) {
    vec3 ray = point - eye.position;
    float depth = dot(ray, eye.forward);
    return vec3(vec2(dot(ray, eye.right), dot(ray, eye.down)) * (eye.focal_px / depth) + principal_point(), depth);
}

// The way to a screen position, of such a length that it gains one unit of depth.
vec3 ray_through(vec2 position) {
    vec2 slope = (position - principal_point()) / view.eye.focal_px;
    return view.eye.forward + slope.x * view.eye.right + slope.y * view.eye.down;
}
