fieldloom_layer(optics_tracer USES core optics optics_lanes gpu PRIVATE TBB::tbb)
