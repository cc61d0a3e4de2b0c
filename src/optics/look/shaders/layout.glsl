// Where things are in a packed look, counted in quads of four floats.

CONSTANT int look_hole = 0;      // Centre; mass, or 0 if there is none.
CONSTANT int look_settings = 1;  // Spin a/M, exposure, and whether there is a far sky.
CONSTANT int look_white = 2;     // One over the light of a blackbody at white_k.
CONSTANT int look_skies = 3;

// From the start of a sky.
CONSTANT int sky_settings = 0;  // Kind, brightness, seed, clouds.
CONSTANT int sky_color = 1;     // And the haze.
CONSTANT int sky_horizon = 2;   // And a star's radius in radians.
CONSTANT int sky_sun = 3;
CONSTANT int sky_sun_color = 4;
CONSTANT int sky_ambient = 5;
CONSTANT int sky_image = 6;  // An image is its first quad, its width or 0, its height, and how many axes wrap round.
CONSTANT int sky_axes = 7;
CONSTANT int sky_quads = 10;

// Texels for the temperatures T with 254 T / (T + white_k) = 0, 1, ... Each is a blackbody's colour over its spectral
// radiance at 555 nm, in units of that of white_k.
CONSTANT int look_blackbody = look_skies + 2 * sky_quads;
CONSTANT int blackbody_steps = 254;
CONSTANT int white_k = 6504;
CONSTANT int coldest_k = 300;
CONSTANT int photon_k = 25924;  // h c / (k 555 nm).

CONSTANT int look_finishes = look_blackbody + 64;

// From the start of a finish.
CONSTANT int finish_color = 0;     // And the emission.
CONSTANT int finish_pattern = 1;   // Its colour, and which.
CONSTANT int finish_settings = 2;  // Shape, squares in a unit of length, roughness, and as a word the field id.
CONSTANT int finish_image = 3;
CONSTANT int finish_center = 4;     // And the radius.
CONSTANT int finish_axes = 5;       // Three, each with the length that an image covers along it.
CONSTANT int finish_accretion = 8;  // The peak temperature or 0, what makes its luminance 1, the inner r/M, streaks.
CONSTANT int finish_quads = 9;

CONSTANT int sky_is_day = 1;
CONSTANT int sky_is_stars = 2;
CONSTANT int sky_is_grid = 3;
CONSTANT int sky_is_image = 4;

CONSTANT int pattern_checker = 1;
CONSTANT int pattern_grid = 2;
CONSTANT int pattern_marble = 3;

CONSTANT int finish_on_sphere = 0;
CONSTANT int finish_on_mesh = 4;

// What a look may use, so that a kernel can be built without the rest. A sky of kind K has the bit 1 << K.
CONSTANT int uses_shadows = 32;
CONSTANT int uses_patterns = 64;
CONSTANT int uses_marble = 128;
CONSTANT int uses_images = 256;
CONSTANT int uses_accretion = 512;
CONSTANT int uses_clouds = 1024;

CONSTANT int class_hit = 0;
CONSTANT int class_sky = 1;
CONSTANT int class_portal = 2;
CONSTANT int class_throat = 3;
CONSTANT int class_absorbed = 4;
CONSTANT int class_out_of_steps = 5;
