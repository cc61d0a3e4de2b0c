// From where a ray ended to the light that comes back along it. It needs shared/ending.glsl, and fetching.glsl or
// fetching.hpp.

#include "layout.glsl"
#include "frequency.glsl"
#include "textures.glsl"
#include "sky.glsl"

struct Shade {
    Vec3 light;     // Without the sun's.
    Vec3 sunlight;  // Which a shadow takes away.
    Vec3 to_sun;
    Vec3 normal;  // Towards the ray; 0 without a hit.
    Real shift;   // The frequency seen over the one sent.
    Real pixel_class;
};

// A surface before it is lit.
struct Paint {
    Vec3 color;
    Real emission;
    Real roughness;
};

FUNCTION Vec3 from_hole(Vec3 position) {
    Quad hole = look_quad(look_hole);
    return (position - xyz(hole)) / hole.w;
}

// A box or a mesh takes patterns on the side of its own frame that a surface faces most. x and y are lengths there,
// right and down; z is how far across the image that is, and `rise` how far down.
FUNCTION Vec3 place_on_side(int finish, Vec3 local, Vec3 normal, INOUT(Real) rise) {
    Vec3 facing = along_axes(finish + finish_axes, normal);
    Vec3 size = Vec3(look_quad(finish + finish_axes).w, look_quad(finish + finish_axes + 1).w,
                     look_quad(finish + finish_axes + 2).w);
    Mask is_top = abs(facing.z) >= max(abs(facing.x), abs(facing.y));
    Mask is_end = !is_top && abs(facing.x) >= abs(facing.y);
    Real along_side = select(is_end, select(facing.x > 0, local.y, -local.y), select(facing.y < 0, local.x, -local.x));
    Real x = select(is_top, local.x, along_side);
    Real y = -select(is_top, local.y, local.z);
    rise = 0.5 + y / select(is_top, size.y, size.z);
    return Vec3(x, y, 0.5 + x / select(is_end, size.y, size.x));
}

LARGE_FUNCTION Vec3 textured_color(int finish, IN(Ending) ending) {
    Quad settings = look_quad(finish + finish_settings);
    Quad pattern = look_quad(finish + finish_pattern);
    Quad image = look_quad(finish + finish_image);
    Quad center = look_quad(finish + finish_center);
    Vec3 local = along_axes(finish + finish_axes, ending.position - xyz(center));
    Real rise = 0;
    Vec3 place = Vec3(0);
    if (int(settings.x) == finish_on_sphere) {
        Real around = longitude(local);
        rise = latitude(local);
        place = Vec3(around * (2 * pi * center.w), rise * (pi * center.w), around);
    } else {
        place = place_on_side(finish, local, ending.normal, rise);
    }
    Real x = place.x * settings.y;
    Real y = place.y * settings.y;
    Real share = 0;
    if (int(pattern.w) == pattern_checker) share = is_odd(floor(x) + floor(y));
    if (int(pattern.w) == pattern_grid) share = ease(0.475, 0.485, max(abs(fract(x) - 0.5), abs(fract(y) - 0.5)));
    if (look_uses(uses_marble) && int(pattern.w) == pattern_marble) {
        Vec3 point = local * settings.y;
        share = ease(0.36, 0.64, cloud(Vec3(point.x, point.y, 6 * point.z) + Vec3(1.2 * cloud(point * 2, 3)), 5));
    }
    Vec3 color = mix(xyz(look_quad(finish + finish_color)), xyz(pattern), share);
    bool has_own_places = int(settings.x) == finish_on_mesh;
    if (look_uses(uses_images) && image.y > 0) {
        color *= image_at(image, has_own_places ? ending.u : place.z, has_own_places ? ending.v : rise);
    }
    return color;
}

// Shakura and Sunyaev's thin disk (1973). Shifted light of a blackbody is that of a blackbody at the shifted
// temperature, so the beaming needs no factor of its own.
LARGE_FUNCTION Vec3 accretion_light(int finish, IN(Ending) ending, Real frequency, INOUT(Real) shift) {
    Quad gas = look_quad(finish + finish_accretion);
    Quad color = look_quad(finish + finish_color);
    Scalar spin = look_quad(look_settings).x;
    Scalar mass = look_quad(look_hole).w;
    Scalar turn = look_quad(finish + finish_axes + 2).z;
    Vec3 point = from_hole(ending.position);
    Real r = sqrt(max(dot(point, point) - spin * spin, Real(1e-6)));
    shift = frequency / orbiting_frequency(r, spin, turn, ending.energy, ending.angular_momentum / mass);
    Real inward = min(gas.z / r, Real(1));
    Real kelvin = gas.x * 2.04972 * sqrt(sqrt(inward * inward * inward * (1 - sqrt(inward))));
    if (gas.w > 0) {
        Vec3 around = normalize(point);
        Real outward = logarithm(r);
        Real swirl = cloud(around * 1.3 + Vec3(0, 0, 2.5 * outward), 2);
        Real streak = cloud(around * 1.7 + Vec3(0, 0, 13 * outward + 2.5 * swirl), 5);
        Real rim = ease(0.62, 1.05, length(point) * (mass / look_quad(finish + finish_center).w));
        kelvin *= 1 + gas.w * (1.3 * (streak - 0.5) + 0.5 * (swirl - 0.5) - 0.6 * rim);
    }
    return xyz(color) * blackbody(kelvin * shift) * (color.w * gas.y);
}

// Lambert and GGX, with Kelemen's visibility, under the sun and the sky; then the haze.
FUNCTION void light_up(int sky, Mask here, IN(Ending) ending, IN(Paint) paint, INOUT(Shade) shade) {
    Quad settings = look_quad(sky + sky_settings);
    Vec3 to_sun = xyz(look_quad(sky + sky_sun));
    Vec3 ambient = xyz(look_quad(sky + sky_ambient));
    Vec3 halfway = normalize(to_sun - ending.direction + Vec3(1e-6));
    Real alpha = max(paint.roughness * paint.roughness, Real(0.03));
    Real facing = max(dot(shade.normal, halfway), Real(0));
    Real lobe = alpha / (facing * facing * (alpha * alpha - 1) + 1);
    Real grazing = max(dot(halfway, to_sun), Real(0.25));
    Real gloss = (1 - paint.roughness) * (1 - paint.roughness);
    Vec3 sunlight = (paint.color + Vec3(0.01 * (1 - paint.roughness) * lobe * lobe / (grazing * grazing))) *
                    xyz(look_quad(sky + sky_sun_color)) * max(dot(shade.normal, to_sun), Real(0));
    Vec3 light = paint.color * (ambient * (0.65 + 0.35 * shade.normal.z) + Vec3(paint.emission));

    bool is_day = is_sky_of_kind(sky, sky_is_day);
    Real slant = 1 + dot(shade.normal, ending.direction);
    Vec3 mirrored = ending.direction + shade.normal * (2 - 2 * slant);
    Real above_ground = 0.3 + 0.7 * ease(-0.1, 0, mirrored.z);
    Vec3 surroundings = is_day ? clear_sky(sky, mirrored) * (settings.y * above_ground) : ambient;
    light += surroundings * (gloss * (0.04 + 0.96 * slant * slant * slant * slant * slant));

    Scalar haze = look_quad(sky + sky_color).w;
    if (haze > 0) {
        Real passed = exponential(-haze * ending.path_length);
        Vec3 veil = is_day ? clear_sky(sky, ending.direction) : xyz(look_quad(sky + sky_horizon));
        light = mix(veil * settings.y, light, passed);
        sunlight *= passed;
    }
    shade.light = select(here, light, shade.light);
    shade.sunlight = select(here, sunlight, shade.sunlight);
    shade.to_sun = select(here, to_sun, shade.to_sun);
}

// Paints the lanes that hit something, one object at a time. Gives those that hit glowing gas, which are done.
FUNCTION Mask paint_objects(Mask is_hit, IN(Ending) ending, Real frequency, INOUT(Paint) paint, INOUT(Shade) shade) {
    Mask is_gas = Mask(false);
    for (Mask waiting = is_hit; any_lane(waiting);) {
        int object = first_of(waiting, ending.object);
        Mask here = waiting && ending.object == object;
        waiting = waiting && !here;
        int finish = look_finishes + finish_quads * object;
        if (look_uses(uses_accretion) && look_quad(finish + finish_accretion).x > 0) {
            Real shift = 1;
            shade.light = select(here, accretion_light(finish, ending, frequency, shift), shade.light);
            shade.shift = select(here, shift, shade.shift);
            is_gas = is_gas || here;
        } else {
            Quad color = look_quad(finish + finish_color);
            bool is_plain = !look_uses(uses_patterns | uses_images) ||
                            (look_quad(finish + finish_pattern).w == 0 && look_quad(finish + finish_image).y == 0);
            paint.color =
                select(here, (is_plain ? xyz(color) : textured_color(finish, ending)) * ending.color, paint.color);
            paint.emission = select(here, color.w, paint.emission);
            paint.roughness = select(here, look_quad(finish + finish_settings).z, paint.roughness);
        }
    }
    return is_gas;
}

// A ray that starts beyond a throat has one counted already: `first_throats` is then 1.
FUNCTION Real class_of(IN(Ending) ending, Scalar first_throats) {
    Real found = select(ending.outcome == outcome_hit, Real(class_hit), Real(class_sky));
    found = select(ending.portals > 0, Real(class_portal), found);
    found = select(ending.throats > first_throats, Real(class_throat), found);
    found = select(ending.outcome == outcome_absorbed, Real(class_absorbed), found);
    return select(ending.outcome == outcome_exhausted, Real(class_out_of_steps), found);
}

// `frequency` is that of the ray's Aim. `first_portals` are those that the camera has come through.
FUNCTION Shade shade_of(IN(Ending) ending, Real frequency, Scalar first_throats, Scalar first_portals) {
    Quad settings = look_quad(look_settings);
    Scalar mass = look_quad(look_hole).w;
    Mask is_hit = ending.outcome == outcome_hit;
    Mask is_sky = ending.outcome == outcome_escaped;
    Shade shade;
    shade.light = Vec3(0);
    shade.sunlight = Vec3(0);
    shade.to_sun = Vec3(0, 0, 1);
    shade.normal =
        select(is_hit, select(dot(ending.normal, ending.direction) > 0, -ending.normal, ending.normal), Vec3(0));
    shade.shift = select(is_sky || is_hit, frequency / ending.energy, Real(1));
    shade.pixel_class = class_of(ending, first_throats);

    Paint paint;
    paint.color = Vec3(0);
    paint.emission = 0;
    paint.roughness = 1;
    Mask is_lit = is_hit && !paint_objects(is_hit, ending, frequency, paint, shade);
    if (mass > 0 && any_lane(is_lit)) {
        Real sent =
            hovering_frequency(from_hole(ending.position), settings.x, ending.energy, ending.angular_momentum / mass);
        shade.shift = select(is_lit, frequency / sent, shade.shift);
    }
    Real side = is_odd(ending.throats + ending.portals + first_portals) * settings.z;
    for (Mask waiting = is_lit || is_sky; any_lane(waiting);) {
        int beyond = first_of(waiting, side);
        Mask here = waiting && side == beyond;
        waiting = waiting && !here;
        int sky = look_skies + sky_quads * beyond;
        if (any_lane(here && is_sky)) {
            shade.light = select(here && is_sky, sky_light(sky, ending.direction), shade.light);
        }
        if (any_lane(here && is_lit)) light_up(sky, here && is_lit, ending, paint, shade);
    }

    // Colours have no spectrum, so each shifts as if it were a white blackbody behind a filter.
    Mask is_shifted = (is_lit || is_sky) && abs(shade.shift - 1) > 1e-5;
    Vec3 gain = Vec3(settings.y);
    if (any_lane(is_shifted)) {
        gain = select(is_shifted, gain * blackbody(white_k * shade.shift) * xyz(look_quad(look_white)), gain);
    }
    shade.light = select(ending.outcome == outcome_exhausted, Vec3(2, 0, 2), shade.light * gain);
    shade.sunlight *= gain;
    return shade;
}

FUNCTION Mask may_be_shadowed(IN(Shade) shade) {
    return shade.sunlight.x + shade.sunlight.y + shade.sunlight.z > 0;
}

FUNCTION Vec3 shadow_origin(IN(Ending) ending, IN(Shade) shade) {
    return ending.position + shade.normal * (2e-5 * (length(ending.position) + ending.path_length));
}

// Each of a pixel's samples takes its own point of the sun, by its place in the pixel, so that shadows are soft.
FUNCTION Vec3 shadow_direction(IN(Shade) shade, Scalar jitter_x, Scalar jitter_y) {
    Vec3 across = normalize(cross(shade.to_sun, select(abs(shade.to_sun.z) < 0.9, Vec3(0, 0, 1), Vec3(1, 0, 0))));
    return normalize(shade.to_sun + across * (0.05 * jitter_x) + cross(shade.to_sun, across) * (0.05 * jitter_y));
}

// How much of the sun's light comes back along a ray towards it. What a lens turns aside is lost.
FUNCTION Real sunshine(Real outcome, Vec3 end_direction, Vec3 to_sun) {
    return select(outcome == outcome_escaped, ease(0.75, 0.998, dot(end_direction, to_sun)), Real(0));
}

// No NaN or infinity leaves the shading, and nothing brighter than the resolve's half floats hold.
FUNCTION Vec3 radiance_of(Vec3 light) {
    return select(light.x + light.y + light.z < 1e30, min(max(light, Vec3(0)), Vec3(60000)), Vec3(0));
}
