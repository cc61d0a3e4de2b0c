fieldloom_layer(locate_client USES core toml assets locate)
fieldloom_module(locate locate_client)
