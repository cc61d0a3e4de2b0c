fieldloom_layer(render_curved USES core evidence gpu optics optics_look render)
file(GLOB shaders CONFIGURE_DEPENDS *.comp)
fieldloom_shaders(fieldloom_render_curved ${shaders})

if(BUILD_TESTING)
    file(GLOB test_shaders ../shaders/read_*_test.comp)
    fieldloom_shaders(render_curved_tests ${test_shaders})
endif()
