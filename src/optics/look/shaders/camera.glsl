// From a place in the picture to the ray through it.

// An observer's frame. The light seen along the unit vector n, at a frequency of 1, is traced along
// drift + n.x right + n.y down + n.z forward, and the same sum of the w's is its energy.
struct Lens {
    Quad position;  // And the focal length in picture heights.
    Quad drift;
    Quad right;
    Quad down;
    Quad forward;
};

struct Aim {
    Vec3 direction;  // Of length 1.
    Real frequency;  // That the observer sees, on the scale of an Ending's energy.
    Mask is_bound;
};

// Of a place in picture heights, right and down from the centre.
FUNCTION Aim aim_at(IN(Lens) lens, Real x, Real y) {
    Vec3 seen = normalize(Vec3(x, y, lens.position.w));
    Vec3 way = xyz(lens.drift) + xyz(lens.right) * seen.x + xyz(lens.down) * seen.y + xyz(lens.forward) * seen.z;
    Aim aim;
    aim.frequency = inversesqrt(dot(way, way));
    aim.direction = way * aim.frequency;
    aim.is_bound = lens.drift.w + dot(seen, Vec3(lens.right.w, lens.down.w, lens.forward.w)) < 0;
    return aim;
}
