// What the passes of the tube lowering share.
//
// A row is one age: the points of all its lanes, end to end. A point is (screen x, screen y, depth, level), with a
// negative depth where no segment starts. Rows have ranks, which rise with their distance from the eye. For each
// tile, a bit for each rank says whether that row touches it, and a range says with which segments. Only the tiles
// that some row touches are drawn, from a list of their x | y << 16.

#include "scene.glsl"
#include "lanes.glsl"

const int tile_side = 8;
const int tiles_a_group = 4;
const float filter_radius_px = 0.6;

uint mask_words() {
    return (ages + 31) / 32;
}

ivec2 tile_grid = (view.padded_size + tile_side - 1) / tile_side;

// Both tables hold a plane of tiles for each mask word or rank, since neighbours mostly meet the same rows.
int table_index(ivec2 tile, int plane) {
    return (plane * tile_grid.y + tile.y) * tile_grid.x + tile.x;
}

// Rows on the two sides of the eye take turns, for as long as both sides have any.
int paired_rows = int(min(lanes.nearest_age, ages - 1 - lanes.nearest_age));

int rank_of(uint age) {
    int away = int(age) - int(lanes.nearest_age);
    return abs(away) <= paired_rows ? 2 * abs(away) - int(away > 0) : abs(away) + paired_rows;
}

uint age_of(int rank) {
    int by_turns = (rank & 1) == 1 ? (rank + 1) >> 1 : -(rank >> 1);
    int beyond = paired_rows == int(lanes.nearest_age) ? rank - paired_rows : paired_rows - rank;
    return uint(int(lanes.nearest_age) + (rank <= 2 * paired_rows ? by_turns : beyond));
}

// 1 for the newest row, which stands out as the present, and 0 for the others.
float newness(uint age) {
    return age == 0 ? 1 : 0;
}

vec4 radius_px(vec4 level, uint age, float depth) {
    return (0.7 + 0.6 * newness(age) + 0.7 * level) * (lanes.radius * view.eye.focal_px / depth);
}
