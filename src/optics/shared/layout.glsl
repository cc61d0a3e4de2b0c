// Where things are in a packed world: a table of quads, each four numbers of the world's precision. It holds, in turn,
// the header, media, nodes, primitives, vertices and index samples.

// The header's quads.
const int header_counts = 0;    // Solid media, all media, nodes, primitives.
const int header_sizes = 1;     // Vertices, features, the escape radius.
const int header_stepping = 2;  // Tolerance, fixed step, most steps.
const int header_metric = 3;    // Its centre; the mass, or the throat's radius in coordinates.
const int header_spin = 4;      // a/M, and the horizon's r/M.
const int header_fine_low = 5;  // A corner of the box round the world's small primitives; their usual size.
const int header_fine_high = 6;
const int header_middle = 7;  // Of the box round all surfaces but the escape sphere,
const int header_reach = 8;   // and half its size.
const int header_quads = 9;

// Features, as bits. Those of media also serve as their kinds.
const int with_luneburg = 1;
const int with_fisheye = 2;
const int with_rod = 4;
const int with_power_law = 8;
const int with_volume = 16;
const int with_eigenmode = 32;
const int with_schwarzschild = 64;
const int with_kerr = 128;
const int with_ellis = 256;
const int with_portals = 512;
const int with_fine_primitives = 1024;
const int with_fixed_step = 2048;
const int with_known_features = 4096;  // Always set, so that no world's features are 0.
const int with_solid = with_luneburg | with_fisheye | with_rod | with_power_law | with_volume;
const int with_black_hole = with_schwarzschild | with_kerr;
const int with_metric = with_black_hole | with_ellis;

// A medium. Solids, which cannot overlap, come first, and then eigenmodes.
const int medium_place = 0;  // Centre, kind.
const int medium_shape = 1;  // A rod's axis or half a volume's size; the radius of its boundary.
// rod: n0², (n0 gradient)², half the length. power law: n0, delta, exponent, the radius that absorbs.
// volume: cells to a unit along each axis, the first sample. eigenmode: amplitude, m, the radius up to which it clamps.
const int medium_law = 2;
const int medium_scale = 3;   // The length over which rays bend, its bit in Ending.media, 1 / radius.
const int medium_extent = 4;  // A volume's samples along each axis. Where there are several, it keeps two more.
const int medium_quads = 5;

// A node of the tree, which is laid out depth first. A ray that meets its box goes on to the next node.
const int node_low = 0;   // A corner; the node that follows its subtree.
const int node_high = 1;  // A corner; a leaf's primitive, or −1.
const int node_quads = 2;

// A primitive is round, |y| = 1 for y = (d + stretch (d·axis) axis) / radius, or flat; d is the offset from its anchor.
const int primitive_anchor = 0;  // Anchor, form.
const int primitive_axis = 1;    // Axis or normal, role.
// round: 1 / radius, stretch, half the length, radius. flat: u = d·xyz, the least u² + v².
const int primitive_first = 2;
const int primitive_second = 3;  // flat: v = d·xyz. In w, the object, or a portal's other mouth.
const int primitive_more = 4;    // A triangle's vertices; the side of a wormhole from which it is absent, or −1.
const int primitive_quads = 5;

const int form_round = 0;
const int form_plane = 1;
const int form_disk = 2;       // u² + v² ≤ 1.
const int form_rectangle = 3;  // u and v from 0 to 1.
const int form_triangle = 4;   // u, v ≥ 0 and u + v ≤ 1.

const int role_escape = 0;
const int role_horizon = 1;
const int role_throat = 2;
const int role_boundary = 3;
const int role_object = 4;
const int role_portal = 5;

const int vertex_normal = 0;  // Normal, u.
const int vertex_color = 1;   // Colour, v.
const int vertex_quads = 2;

const int media_bits = 24;
