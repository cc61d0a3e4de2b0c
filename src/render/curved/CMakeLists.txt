fieldloom_layer(render_curved USES core evidence gpu optics optics_look render)
file(GLOB shaders CONFIGURE_DEPENDS *.comp)
fieldloom_shaders(fieldloom_render_curved ${shaders})
