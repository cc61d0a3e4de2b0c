fieldloom_layer(optics USES core PUBLIC glm::glm)
