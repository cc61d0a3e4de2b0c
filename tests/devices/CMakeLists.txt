add_library(virtual_camera MODULE virtual_camera.cpp)
set_target_properties(virtual_camera PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(steady_player steady_player.cpp)
set_target_properties(steady_player PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(steady_player PRIVATE fieldloom_sound)
