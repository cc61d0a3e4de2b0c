# The build tree has the layout of an installed one, so clients build against either in the same way.
foreach(folder core evidence)
    fieldloom_ship(../${folder} include/fieldloom/${folder})
endforeach()
foreach(header
        sdk/client sdk/flight
        audio/aligner audio/fft audio/time_map
        audio/sync/analysis_track audio/sync/outline audio/sync/signal audio/sync/synchronise
        optics/packing optics/ray optics/world optics/lanes/instruction_set optics/tracer/batch optics/tracer/cpu_tracer)
    fieldloom_ship(../${header}.hpp include/fieldloom/${header}.hpp)
endforeach()
fieldloom_ship(template share/fieldloom/template WITH_SOURCES)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Fieldloom)
file(MAKE_DIRECTORY ${package})
foreach(file FieldloomConfig.cmake exports.map)
    configure_file(${file} ${package} COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/FieldloomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${package} DESTINATION lib/cmake)

set(libraries core audio optics optics_lanes optics_tracer)
list(TRANSFORM libraries PREPEND fieldloom_)
set_target_properties(${libraries} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS ${libraries} DESTINATION lib/fieldloom)

# The contract alone, for the host's side of it.
set(include_root ${PROJECT_BINARY_DIR}/include/sdk)
file(MAKE_DIRECTORY ${include_root}/fieldloom)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/fieldloom/sdk SYMBOLIC)
add_library(fieldloom_sdk INTERFACE)
target_include_directories(fieldloom_sdk INTERFACE ${include_root})
target_link_libraries(fieldloom_sdk INTERFACE fieldloom_core fieldloom_evidence)
