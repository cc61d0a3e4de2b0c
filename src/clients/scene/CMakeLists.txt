fieldloom_layer(scene_client USES core evidence optics optics_tracer optics_look optics_schedule scene sdk)
target_compile_definitions(fieldloom_scene_client PRIVATE FIELDLOOM_CLIENT_ROOT="")
fieldloom_module(scene scene_client)
