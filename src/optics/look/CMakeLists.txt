fieldloom_layer(optics_look USES core optics optics_lanes optics_tracer gpu PRIVATE TBB::tbb)
fieldloom_lanes(optics_look brush.cpp f32)
include(${PROJECT_SOURCE_DIR}/cmake/Shaders.cmake)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
fieldloom_shaders(fieldloom_optics_look ${shaders})

# GCC vectorises loops of unknown length only from -O3.
set_source_files_properties(picture.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
