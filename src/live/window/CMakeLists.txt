find_package(glfw3 3.3 REQUIRED)
fieldloom_layer(window USES core live PRIVATE glfw)
fieldloom_module(window window)
