find_program(GLSLANG glslangValidator REQUIRED)

# fieldloom_shaders(TARGET FILE...)
#
# Compiles each NAME.comp to SPIR-V, as a list of words that TARGET's sources embed with #include "NAME.comp.inc".
function(fieldloom_shaders target)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/spirv)
    file(MAKE_DIRECTORY ${folder})
    foreach(source ${ARGN})
        get_filename_component(name ${source} NAME)
        set(words ${folder}/${name}.inc)
        add_custom_command(OUTPUT ${words}
            COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 -x --depfile ${words}.d -o ${words} ${source}
            DEPENDS ${source}
            DEPFILE ${words}.d
            COMMENT "Compiling shader ${name}")
        target_sources(${target} PRIVATE ${words})
    endforeach()
    target_include_directories(${target} PRIVATE ${folder})
endfunction()
