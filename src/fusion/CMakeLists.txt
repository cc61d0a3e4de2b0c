fieldloom_layer(fusion USES core evidence locate vision)
