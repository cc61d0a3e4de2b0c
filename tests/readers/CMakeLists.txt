add_executable(damage_readers damage_readers.cpp readers.cpp)
set_target_properties(damage_readers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(damage_readers PRIVATE
    fieldloom_bus fieldloom_link fieldloom_locate_client fieldloom_media fieldloom_rig_client fieldloom_scene)
target_link_options(damage_readers PRIVATE LINKER:--as-needed)
