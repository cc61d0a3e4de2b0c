# The build tree has the layout of an installed one, so clients build against either in the same way.
foreach(folder core evidence)
    fieldloom_ship(../${folder} include/fieldloom/${folder})
endforeach()
fieldloom_ship(client.hpp include/fieldloom/sdk/client.hpp)
fieldloom_ship(flight.hpp include/fieldloom/sdk/flight.hpp)
fieldloom_ship(template share/fieldloom/template WITH_SOURCES)

foreach(file FieldloomConfig.cmake exports.map)
    configure_file(${file} ${PROJECT_BINARY_DIR}/lib/cmake/Fieldloom/${file} COPYONLY)
    install(FILES ${file} DESTINATION lib/cmake/Fieldloom)
endforeach()
set_target_properties(fieldloom_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS fieldloom_core DESTINATION lib/fieldloom)

# The contract alone, for the host's side of it.
set(include_root ${PROJECT_BINARY_DIR}/include/sdk)
file(MAKE_DIRECTORY ${include_root}/fieldloom)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/fieldloom/sdk SYMBOLIC)
add_library(fieldloom_sdk INTERFACE)
target_include_directories(fieldloom_sdk INTERFACE ${include_root})
target_link_libraries(fieldloom_sdk INTERFACE fieldloom_core fieldloom_evidence)
