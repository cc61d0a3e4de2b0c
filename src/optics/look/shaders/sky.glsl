// What a ray sees that meets nothing. `sky` is where one starts in the packed look.

FUNCTION bool is_sky_of_kind(int sky, int kind) {
    return look_uses(1 << kind) && int(look_quad(sky + sky_settings).x) == kind;
}

// One star in each of a cube's cells, well inside it. `face` is the direction over its greatest part.
FUNCTION Vec3 stars_in_cells(Vec3 face, Vec3 on_face, Scalar cells, Scalar seed, Real radius, Real crowd) {
    Vec3 whole = floor(face * on_face * cells);
    Word star = scrambled(cell_of(whole + (face - face * on_face) * 4096) + word_of(seed + cells));
    Vec3 inside = Vec3(chance(star + 1U), chance(star + 2U), chance(star + 3U)) * 0.6 + Vec3(0.2);
    Vec3 apart = ((whole + inside) / cells - face) * on_face;
    Real reach = dot(face, face);
    Real along = dot(apart, face);
    Real width = min(radius, 0.08 / (cells * reach));
    Real squared = (dot(apart, apart) - along * along / reach) / (reach * width * width);
    Real luck = chance(star + 4U);
    Real strength = select(chance(star + 5U) < crowd, 0.04 / (luck + 0.02), Real(0));
    Vec3 tint = mix(Vec3(1.25, 0.85, 0.55), Vec3(0.7, 0.95, 1.5), chance(star + 6U));
    return tint * (strength * exponential(-squared) * (radius * radius) / (width * width));
}

// A galaxy's band with lanes of dust, nebulae, and stars of four brightnesses.
LARGE_FUNCTION Vec3 starry_sky(int sky, IN(Vec3) direction) {
    Quad settings = look_quad(sky + sky_settings);
    Quad band_color = look_quad(sky + sky_horizon);
    Vec3 point = direction * 3 + Vec3(settings.z);
    Real wisps = cloud(point, 5);
    Real dust = cloud(point * 2.7 + Vec3(wisps * 1.5), 6);
    Real height = direction.z + 0.3 * (wisps - 0.5);
    Real band = 1 / (1 + 45 * height * height);
    Real clear = 1 - 0.93 * ease(0.46, 0.62, dust) * band;
    Real thin = 1 - dust;
    Real nebula = ease(0.42, 0.8, wisps);
    Vec3 light = xyz(band_color) * (band * band * 1.6 * thin * thin * thin) +
                 xyz(look_quad(sky + sky_color)) *
                     (0.012 + 0.07 * band + settings.w * nebula * nebula * 10 * dust * dust * dust);

    Vec3 size = abs(direction);
    Real greatest = max(size.x, max(size.y, size.z));
    Mask is_x = size.x >= greatest;
    Mask is_y = !is_x && size.y >= greatest;
    Vec3 on_face =
        Vec3(select(is_x, Real(0), Real(1)), select(is_y, Real(0), Real(1)), select(is_x || is_y, Real(1), Real(0)));
    Vec3 face = direction / greatest;
    face = face * on_face + floor(face + Vec3(0.5)) * (Vec3(1) - on_face);
    light += stars_in_cells(face, on_face, 12, settings.z, band_color.w * 1.7, 0.6) * 9;
    light += stars_in_cells(face, on_face, 37, settings.z, band_color.w * 1.15, 0.35 + 0.5 * band) * 2.2;
    light += stars_in_cells(face, on_face, 75, settings.z, band_color.w, 0.3 + 0.7 * band) * 1.2;
    light += stars_in_cells(face, on_face, 130, settings.z, band_color.w * 0.8, 0.1 + 0.9 * band) * 0.7;
    return light * clear;
}

// The sky with no sun, clouds or stars: what haze takes on, and what a glossy surface mirrors.
FUNCTION Vec3 clear_sky(int sky, Vec3 direction) {
    Real height = clamp(direction.z, Real(0), Real(1));
    Real low = (1 - height) / (1 + height * (14 + 90 * height));
    Real to_sun = max(dot(direction, xyz(look_quad(sky + sky_sun))), Real(0));
    Real halo = 0.012 * to_sun * to_sun / (1.03 - to_sun);
    return mix(xyz(look_quad(sky + sky_color)), xyz(look_quad(sky + sky_horizon)), low) +
           xyz(look_quad(sky + sky_sun_color)) * (halo * (0.25 + 0.75 * low));
}

LARGE_FUNCTION Vec3 day_sky(int sky, IN(Vec3) direction) {
    Quad settings = look_quad(sky + sky_settings);
    Vec3 sun_color = xyz(look_quad(sky + sky_sun_color));
    Vec3 to_sun = xyz(look_quad(sky + sky_sun));
    Vec3 off_sun = direction - to_sun;
    Vec3 light = clear_sky(sky, direction) + sun_color * (12 * ease(1.3e-4, 1.1e-4, dot(off_sun, off_sun)));
    light *= 1 - 0.92 * ease(0, -0.45, direction.z);  // Where there is no floor, pale things still stand out.
    if (look_uses(uses_clouds) && settings.w > 0) {
        Vec3 point = Vec3(direction.x, direction.y, 0) * (1.6 / (abs(direction.z) + 0.1)) + Vec3(settings.z);
        Real thickness = cloud(point, 6);
        Real lit = clamp(0.45 + 5 * (thickness - cloud(point + to_sun * 0.2, 4)), Real(0), Real(1));
        Real cover = ease(0.72 - 0.36 * settings.w, 0.9 - 0.36 * settings.w, thickness) * ease(0, 0.09, direction.z);
        Vec3 shaded = mix(xyz(look_quad(sky + sky_color)), xyz(look_quad(sky + sky_horizon)), 0.45);
        light = mix(light, shaded * 0.8 + sun_color * (lit * (0.45 + 0.3 * dot(direction, to_sun))), cover);
    }
    return light;
}

// A colour for each quarter round Z, darker below the equator, and a line every 10 degrees.
FUNCTION Vec3 grid_sky(Vec3 direction) {
    Vec3 east = select(direction.y > 0, Vec3(0.9, 0.12, 0.08), Vec3(0.95, 0.7, 0.08));
    Vec3 west = select(direction.y > 0, Vec3(0.08, 0.55, 0.2), Vec3(0.08, 0.25, 0.9));
    Real from_line =
        min(abs(fract(longitude(direction) * 36 + 0.5) - 0.5), abs(fract(latitude(direction) * 18 + 0.5) - 0.5));
    Vec3 quarter = select(direction.x > 0, east, west) * select(direction.z > 0, Real(1), Real(0.35));
    return select(from_line < 0.025, Vec3(1.5), quarter);
}

FUNCTION Vec3 sky_light(int sky, Vec3 direction) {
    Quad settings = look_quad(sky + sky_settings);
    Vec3 turned = along_axes(sky + sky_axes, direction);
    Vec3 light = xyz(look_quad(sky + sky_color));
    if (is_sky_of_kind(sky, sky_is_day)) light = day_sky(sky, direction);
    if (is_sky_of_kind(sky, sky_is_stars)) light = starry_sky(sky, turned);
    if (is_sky_of_kind(sky, sky_is_grid)) light *= grid_sky(turned);
    if (is_sky_of_kind(sky, sky_is_image)) {
        light *= image_at(look_quad(sky + sky_image), 1 - longitude(turned), latitude(turned));
    }
    return light * settings.y;
}
