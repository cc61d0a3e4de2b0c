// Refractive media. With H = (|p|² − n²) / 2, a ray's velocity has the length n and its acceleration is ∇n² / 2.
// A ray is in at most one solid, and in any number of eigenmodes, whose indices multiply. Each law goes on smoothly
// past its boundary, so a step may overshoot and then be cut there.

struct Refraction {
    Real square;  // n².
    Vec3 pull;    // ∇n² / 2.
};

FUNCTION Quad medium_quad(int medium, int part) {
    return quad_at(header_quads + medium_quads * medium + part);
}

FUNCTION bool is_kind(Quad place, int kinds) {
    return has(kinds) && (int(place.w) & kinds) != 0;
}

// Sets of up to 24 members are whole numbers.
FUNCTION Mask has_bit(Real set, Real bit) {
    return fract(set * two_to_the(-1 - bit)) >= 0.5;
}

FUNCTION Real with_bit(Real set, Real bit, Mask wanted) {
    return select(wanted && !has_bit(set, bit), set + two_to_the(bit), set);
}

// The weights of four coefficients of a cubic B-spline, and their slopes. An axis with one sample has one weight.
struct Spline {
    Height taps[4];
};

FUNCTION Spline spline_at(Real t, bool is_flat) {
    Real s = 1 - t;
    Spline spline;
    spline.taps[0].value = is_flat ? Real(1) : s * s * s * (Scalar(1) / 6);
    spline.taps[1].value = t * t * (0.5 * t - 1) + Scalar(2) / 3;
    spline.taps[2].value = s * s * (0.5 * s - 1) + Scalar(2) / 3;
    spline.taps[3].value = t * t * t * (Scalar(1) / 6);
    spline.taps[0].slope = -0.5 * s * s;
    spline.taps[1].slope = t * (1.5 * t - 2);
    spline.taps[2].slope = s * (2 - 1.5 * s);
    spline.taps[3].slope = 0.5 * t * t;
    return spline;
}

FUNCTION Height along_row(IN(Spline) spline, IN(Row) row) {
    Height sum;
    sum.value = spline.taps[0].value * row.x + spline.taps[1].value * row.y + spline.taps[2].value * row.z +
                spline.taps[3].value * row.w;
    sum.slope = spline.taps[0].slope * row.x + spline.taps[1].slope * row.y + spline.taps[2].slope * row.z +
                spline.taps[3].slope * row.w;
    return sum;
}

// From a volume's lowest corner.
FUNCTION Vec3 in_cells_of(int medium, Vec3 offset) {
    return (offset + xyz(medium_quad(medium, medium_shape))) * xyz(medium_quad(medium, medium_law));
}

// The samples are the spline's coefficients for n − 1. At least one lane is wanted, and the others get nonsense.
LARGE_FUNCTION Refraction volume_refraction(int medium, IN(Vec3) offset, Mask wanted) {
    Quad law = medium_quad(medium, medium_law);
    Quad extent = medium_quad(medium, medium_extent);
    int row = extent.x > 1 ? int(extent.x) + 2 : 1;
    int page = row * (extent.y > 1 ? int(extent.y) + 2 : 1);
    Vec3 in_cells = in_cells_of(medium, offset);
    Vec3 cell = max(min(floor(in_cells), xyz(extent) - Vec3(2)), Vec3(0));
    Spline along_x = spline_at(in_cells.x - cell.x, extent.x == 1);
    Spline along_y = spline_at(in_cells.y - cell.y, extent.y == 1);
    Spline along_z = spline_at(in_cells.z - cell.z, extent.z == 1);
    Real corner = cell.x + cell.y * Real(row) + cell.z * Real(page);
    // NaN must not become an address.
    Places corners = places_of(law.w + select(corner >= 0, corner, Real(0)), wanted);

    Real excess = 0;
    Vec3 gradient = Vec3(0);
    for (int k = 0; k < (extent.z > 1 ? 4 : 1); ++k) {
        Vec3 in_page = Vec3(0);  // The slopes along X and Y, and the value.
        UNROLLED for (int j = 0; j < 4; ++j) {
            if (j > 0 && extent.y == 1) continue;
            Row numbers = row_from(header.first_sample, corners, j * row + k * page);
            Height in_row = along_row(along_x, numbers);
            if (extent.x == 1) in_row.value = numbers.x;
            in_page += Vec3(in_row.slope * along_y.taps[j].value, in_row.value * along_y.taps[j].slope,
                            in_row.value * along_y.taps[j].value);
        }
        Height tap =
            k < 2 ? (k == 0 ? along_z.taps[0] : along_z.taps[1]) : (k == 2 ? along_z.taps[2] : along_z.taps[3]);
        excess += in_page.z * tap.value;
        gradient += in_page * Vec3(tap.value, tap.value, tap.slope);
    }
    Refraction refraction;
    refraction.square = (1 + excess) * (1 + excess);
    refraction.pull = gradient * xyz(law) * (1 + excess);
    return refraction;
}

FUNCTION Refraction solid_refraction(int medium, Vec3 x, Mask wanted) {
    Quad place = medium_quad(medium, medium_place);
    Quad law = medium_quad(medium, medium_law);
    Scalar per_radius = medium_quad(medium, medium_scale).z;
    Vec3 offset = x - xyz(place);
    Vec3 scaled = offset * per_radius;
    Refraction refraction;
    refraction.square = 2 - dot(scaled, scaled);
    refraction.pull = scaled * -per_radius;
    if (is_kind(place, with_fisheye)) {
        Real n = 2 * reciprocal(1 + dot(scaled, scaled));
        refraction.square = n * n;
        refraction.pull *= n * n * n;
    } else if (is_kind(place, with_rod)) {
        Vec3 axis = xyz(medium_quad(medium, medium_shape));
        Vec3 across = offset - axis * dot(offset, axis);
        refraction.square = law.x - law.y * dot(across, across);
        refraction.pull = across * -law.y;
    } else if (is_kind(place, with_power_law)) {
        Real square = max(dot(scaled, scaled), Real(rounding * rounding));
        Real change = law.y * power(square, Real(0.5 * law.z));
        refraction.square = (law.x + change) * (law.x + change);
        refraction.pull *= -(law.x + change) * change * law.z / square;
    } else if (is_kind(place, with_volume)) {
        refraction = volume_refraction(medium, offset, wanted);
    }
    return refraction;
}

// Of the eigenmodes in the set `fields`.
FUNCTION Refraction field_refraction(Real fields, Vec3 x) {
    Real log_index = 0;
    Vec3 gradient = Vec3(0);
    for (int medium = header.solids; medium < header.media; ++medium) {
        Mask is_in = has_bit(fields, Real(medium - header.solids));
        if (!any_lane(is_in)) continue;
        Quad law = medium_quad(medium, medium_law);
        Quad scale = medium_quad(medium, medium_scale);
        Vec3 offset = x - xyz(medium_quad(medium, medium_place));
        Real r = length(offset);
        Real strength = law.y * exponential(max(r, Real(law.z)) * (-2 * scale.z));
        Real integral = max(law.z - r, Real(0)) + (strength - law.y * EXACT(3.3546262790251185e-4)) * (scale.x / 2);
        Real outward = -law.x * select(r < law.z, Real(1), strength) / max(r, Real(rounding * scale.x));
        log_index += select(is_in, law.x * integral, Real(0));
        gradient += select(is_in, offset * outward, Vec3(0));
    }
    Refraction refraction;
    refraction.square = select(fields > 0, exponential(2 * log_index), Real(1));
    refraction.pull = gradient * refraction.square;
    return refraction;
}

// `solid` is −1 outside them all.
LARGE_FUNCTION Refraction refraction_at(Real solid, Real fields, IN(Vec3) x) {
    Refraction total;
    total.square = 1;
    total.pull = Vec3(0);
    if (has(with_ellis)) {
        Vec3 scaled = (x - xyz(header.metric)) * header.per_mass;
        Real excess = reciprocal(dot(scaled, scaled));
        total.square = (1 + excess) * (1 + excess);
        total.pull = scaled * ((1 + excess) * excess * excess * (-2 * header.per_mass));
    }
    for (Mask left = solid >= 0; has(with_solid) && any_lane(left);) {
        int medium = first_of(left, solid);
        Mask is_in = solid == Real(medium);
        Refraction own = solid_refraction(medium, x, is_in);
        total.square = select(is_in, own.square, total.square);
        total.pull = select(is_in, own.pull, total.pull);
        left = left && !is_in;
    }
    if (has(with_eigenmode)) {
        Refraction field = field_refraction(fields, x);
        total.pull = total.pull * field.square + field.pull * total.square;
        total.square *= field.square;
    }
    return total;
}

// At this angle a straight ray dips into a ball by far less than the rounding of its radius.
CONSTANT Scalar grazing_angle = FIELDLOOM_F64 == 1 ? 1e-9 : 2e-5;

// How a ray stands to a solid's boundary. On it, the ray is in the solid if it heads inwards.
struct Standing {
    Mask is_inside;
    Mask is_on;
    Vec3 normal;  // Outwards.
};

FUNCTION Standing standing_in(int medium, Vec3 x, Vec3 v) {
    Quad place = medium_quad(medium, medium_place);
    Quad shape = medium_quad(medium, medium_shape);
    Vec3 offset = x - xyz(place);
    Standing standing;
    Real outside;
    Real size = shape.w;
    if (is_kind(place, with_volume)) {
        Vec3 beyond = abs(offset) - xyz(shape);
        outside = largest(beyond);
        Mask is_x = beyond.x == outside;
        Mask is_y = beyond.y == outside && !is_x;
        standing.normal = select(is_x, Vec3(1, 0, 0), select(is_y, Vec3(0, 1, 0), Vec3(0, 0, 1)));
        standing.normal = select(dot(standing.normal, offset) < 0, -standing.normal, standing.normal);
    } else {
        Real along = dot(offset, xyz(shape));  // A ball's axis is zero.
        Vec3 across = offset - xyz(shape) * along;
        Real r = length(across);
        outside = r - shape.w;
        standing.normal = across / max(r, Real(tiny));
        if (is_kind(place, with_rod)) {
            Scalar half_length = medium_quad(medium, medium_law).z;
            Mask is_cap = abs(along) - half_length > outside;
            outside = select(is_cap, abs(along) - half_length, outside);
            standing.normal = select(is_cap, select(along < 0, -xyz(shape), xyz(shape)), standing.normal);
        }
    }
    standing.is_on = abs(outside) <= 2 * (blur_of(x) + blur_of(xyz(place)) + rounding * size);
    // The rim of these two lenses is itself an orbit, which would hold a ray that only rounding had turned inwards.
    Scalar least_dip = is_kind(place, with_luneburg | with_fisheye) ? grazing_angle : Scalar(0);
    standing.is_inside =
        (standing.is_on && dot(standing.normal, v) < -least_dip) || (!standing.is_on && outside < 0);
    return standing;
}

// n² − 1 just inside a solid's boundary. Two of the lenses end at exactly 1, which rounding must not turn into a
// mirror.
FUNCTION Real jump_into(Real solid, Vec3 x, Mask wanted) {
    Real jump = 0;
    for (Mask left = wanted && solid >= 0; has(with_rod | with_power_law | with_volume) && any_lane(left);) {
        int medium = first_of(left, solid);
        Mask is_in = left && solid == Real(medium);
        if (!is_kind(medium_quad(medium, medium_place), with_luneburg | with_fisheye)) {
            jump = select(is_in, solid_refraction(medium, x, is_in).square - 1, jump);
        }
        left = left && !is_in;
    }
    return jump;
}
