fieldloom_layer(link USES core live net)
fieldloom_module(link link)
