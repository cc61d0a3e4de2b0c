# A module of its own, which takes only the devices and the packets from the rig's library.
fieldloom_layer(node USES rig_client)
fieldloom_module(node node)
add_dependencies(node_module pipewire_module)
