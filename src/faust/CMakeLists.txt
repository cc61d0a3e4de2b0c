find_library(FAUST_LIBRARY faust REQUIRED)

fieldloom_layer(faust USES audio PRIVATE ${FAUST_LIBRARY})
fieldloom_module(faust faust)
if(BUILD_TESTING)
    add_dependencies(faust_tests faust_module)
endif()
add_subdirectory(trial)
