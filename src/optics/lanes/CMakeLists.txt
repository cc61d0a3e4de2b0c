fieldloom_layer(optics_lanes USES core optics PUBLIC PkgConfig::HIGHWAY)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # Highway 1.0 inlines NEON only into code that may use AES. None does, so it still runs on processors without.
    target_compile_options(fieldloom_optics_lanes PUBLIC -march=armv8-a+crypto)
endif()

# fieldloom_lanes(LAYER SOURCE PRECISION...)
#
# Builds SOURCE, which includes lanes/lanes.hpp, into a layer once for each instruction set and each of f32 and f64
# that is named. The layer must use optics_lanes.
function(fieldloom_lanes layer source)
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(source ${source} ABSOLUTE)
    file(RELATIVE_PATH header ${PROJECT_SOURCE_DIR}/src ${source})
    set(sets baseline)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
        list(APPEND sets avx2 avx512)
    endif()
    set(avx2_flags -march=haswell -maes -mtune=generic)
    set(avx512_flags -march=skylake-avx512 -mtune=generic -mprefer-vector-width=512)
    foreach(set ${sets})
        foreach(precision ${ARGN})
            # The first build is of the source itself, so that lint sees it once. The others include it.
            if(set STREQUAL "baseline" AND precision STREQUAL ARGV2)
                set(unit ${source})
            else()
                set(unit ${CMAKE_CURRENT_BINARY_DIR}/${name}_${set}_${precision}.cpp)
                file(CONFIGURE OUTPUT ${unit} CONTENT "#include \"fieldloom/${header}\"\n")
                target_sources(fieldloom_${layer} PRIVATE ${unit})
            endif()
            string(COMPARE EQUAL ${precision} f64 is_f64)
            set(definitions FIELDLOOM_LANES=${set}_${precision} FIELDLOOM_F64=${is_f64}
                            FIELDLOOM_INSTRUCTION_SET=${set} FIELDLOOM_MOST_LANES=16)
            set_source_files_properties(${unit} PROPERTIES
                COMPILE_DEFINITIONS "${definitions}" COMPILE_OPTIONS "${${set}_flags};-ffp-contract=fast;-Wno-psabi")
        endforeach()
    endforeach()
endfunction()
