# The first half of `room`, and a module of its own, so that `sync` loads nothing that mixes or draws.
fieldloom_layer(sync_client USES core audio assets media PRIVATE TBB::tbb nlohmann_json::nlohmann_json)
fieldloom_module(sync sync_client)
