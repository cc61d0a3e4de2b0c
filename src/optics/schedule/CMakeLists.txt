fieldloom_layer(optics_schedule USES core optics optics_tracer optics_look PRIVATE TBB::tbb TEST_LINKS TBB::tbb)

# GCC vectorises loops that leave a remainder only from -O3.
set_source_files_properties(tiles.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
