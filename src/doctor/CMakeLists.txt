fieldloom_layer(doctor USES core gpu sound bus PRIVATE ${CMAKE_DL_LIBS})
fieldloom_module(doctor doctor)
