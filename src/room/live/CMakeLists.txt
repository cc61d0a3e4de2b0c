fieldloom_layer(room_live USES core toml audio assets evidence room)
