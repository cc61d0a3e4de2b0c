fieldloom_layer(optics_tracer USES core optics optics_lanes gpu PRIVATE TBB::tbb)
fieldloom_lanes(optics_tracer flights.cpp f32 f64)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
fieldloom_shaders(fieldloom_optics_tracer ${shaders})
