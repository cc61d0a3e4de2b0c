fieldloom_layer(render_curved USES core evidence gpu optics optics_look render)
fieldloom_shaders(fieldloom_render_curved ${CMAKE_CURRENT_SOURCE_DIR}/curved.comp)
