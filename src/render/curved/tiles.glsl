// The tiles of a view under a frame budget; see tile_budget.hpp. It needs view.glsl.

const int tile_side = 8;

// What one dispatch of curved.comp traces.
const int traces_all = 0;
const int traces_coarse_pass = 1;
const int traces_chosen_tiles = 2;

// A tile's state. The first two wait for their turn in this round.
const uint tile_guessed = 0;
const uint tile_held = 1;
const uint tile_done = 2;
const uint tile_chosen = 3;

// The buffer of ranks starts with a count for each rank, and these. Each tile's level of risk follows.
const int ranks_a_level = 4;
const int cut_word = 508;      // The lowest rank of which any tile is chosen,
const int places_word = 509;   // how many of that rank are,
const int tickets_word = 510;  // and how many have asked.
const int first_level_word = 512;

ivec2 tile_grid() {
    return (view.padded_size + tile_side - 1) / tile_side;
}

int tile_number(ivec2 tile) {
    return tile.y * tile_grid().x + tile.x;
}
