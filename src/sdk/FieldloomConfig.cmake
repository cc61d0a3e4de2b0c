include(CMakeFindDependencyMacro)
find_dependency(glm)

# Fieldloom::sync and Fieldloom::optics. Their system libraries are only named, so that a client needs none of them.
function(_fieldloom_import name layers system_libraries)
    if(TARGET Fieldloom::${name})
        return()
    endif()
    get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
    add_library(Fieldloom::${name} INTERFACE IMPORTED)
    target_compile_features(Fieldloom::${name} INTERFACE cxx_std_20)
    target_include_directories(Fieldloom::${name} INTERFACE "${prefix}/include")
    foreach(layer ${layers} core)
        target_link_libraries(Fieldloom::${name} INTERFACE "${prefix}/lib/fieldloom/libfieldloom_${layer}.a")
    endforeach()
    target_link_libraries(Fieldloom::${name} INTERFACE ${system_libraries} -lhwy -ltbb -lfmt -pthread)
endfunction()
_fieldloom_import(sync audio -lfftw3f)
_fieldloom_import(optics "optics_tracer;optics_lanes;optics" glm::glm)

# fieldloom_add_client(NAME SOURCE...)
#
# Builds client.so, which `fieldloom run` and `fieldloom watch` load. Its shaders and assets are found from the
# current source folder.
function(fieldloom_add_client name)
    get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME client CXX_VISIBILITY_PRESET hidden)
    target_compile_features(${name} PRIVATE cxx_std_20)
    target_compile_definitions(${name} PRIVATE "FIELDLOOM_CLIENT_ROOT=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
    # Line tables, by which a crash or a hang is placed.
    target_compile_options(${name} PRIVATE -g1)
    target_include_directories(${name} PRIVATE "${prefix}/include")
    target_link_libraries(${name} PRIVATE "${prefix}/lib/fieldloom/libfieldloom_core.a" glm::glm)
    # The standard library's headers define unique symbols, and a module that exports one can never be unloaded.
    target_link_options(${name} PRIVATE
        LINKER:--no-undefined "-Wl,--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
endfunction()
