// Reads a packed world. Each target supplies:
//   Quad quad_at(int index)
//   Places places_of(Real index, Mask wanted)               Each wanted lane's own place, counted in numbers.
//   Row row_from(int first_quad, Places places, int ahead)  Four Reals in a row, from so far past that place.
//   Header header                                           From read_header().
//   bool has(int features)                                  Whether the world has any of them.

struct Header {
    int features;
    int solids;
    int media;
    int first_node;
    int nodes;
    int first_primitive;
    int first_vertex;
    int first_sample;
    Scalar escape_radius;
    Scalar per_tolerance;
    Scalar fixed_step;
    Scalar most_steps;
    Quad metric;
    Scalar per_mass;
    Scalar spin;
    Scalar horizon;
};

FUNCTION Header read_header() {
    Quad counts = quad_at(header_counts);
    Quad sizes = quad_at(header_sizes);
    Quad stepping = quad_at(header_stepping);
    Quad rotation = quad_at(header_spin);
    Header read;
    read.features = int(sizes.y);
    read.solids = int(counts.x);
    read.media = int(counts.y);
    read.first_node = header_quads + medium_quads * read.media;
    read.nodes = int(counts.z);
    read.first_primitive = read.first_node + node_quads * read.nodes;
    read.first_vertex = read.first_primitive + primitive_quads * int(counts.w);
    read.first_sample = read.first_vertex + vertex_quads * int(sizes.x);
    read.escape_radius = sizes.z;
    read.per_tolerance = 1 / stepping.x;
    read.fixed_step = stepping.y;
    read.most_steps = stepping.z;
    read.metric = quad_at(header_metric);
    read.per_mass = 1 / read.metric.w;
    read.spin = rotation.x;
    read.horizon = rotation.y;
    return read;
}
