fieldloom_layer(optics_client USES core assets data optics optics_tracer optics_look optics_schedule ranks scene PRIVATE TBB::tbb)
set_source_files_properties(outputs.cpp PROPERTIES COMPILE_DEFINITIONS FIELDLOOM_VERSION="${PROJECT_VERSION}")
fieldloom_module(optics optics_client)
add_subdirectory(film)
