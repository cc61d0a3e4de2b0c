fieldloom_layer(room_live USES core space toml audio audio_live assets evidence room)
# GCC vectorises loops of unknown length only from -O3.
set_source_files_properties(simulation/air.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
