find_package(nlohmann_json REQUIRED)

fieldloom_layer(rig_client
    USES core audio audio_live assets media evidence room room_live gpu render host live net sound room_client
    PRIVATE nlohmann_json::nlohmann_json)
fieldloom_module(rig rig_client)
fieldloom_ship(web share/fieldloom/web WITH_SOURCES)
