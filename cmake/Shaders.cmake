find_program(GLSLANG glslangValidator REQUIRED)

# fieldloom_shaders(TARGET FILE...)
#
# Compiles each NAME.comp to SPIR-V. TARGET's sources get it as the array NAME_spirv, with #include "spirv/NAME.h".
function(fieldloom_shaders target)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
    file(MAKE_DIRECTORY ${folder}/spirv)
    foreach(source ${ARGN})
        get_filename_component(name ${source} NAME_WE)
        set(header ${folder}/spirv/${name}.h)
        add_custom_command(OUTPUT ${header}
            COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 --vn ${name}_spirv --depfile ${header}.d -o ${header} ${source}
            DEPENDS ${source}
            DEPFILE ${header}.d
            COMMENT "Compiling shader ${name}")
        target_sources(${target} PRIVATE ${header})
    endforeach()
    target_include_directories(${target} PRIVATE ${folder})
endfunction()
