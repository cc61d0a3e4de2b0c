fieldloom_layer(devices_client USES core media sound room_live)
fieldloom_module(devices devices_client)
