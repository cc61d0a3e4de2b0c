find_package(nlohmann_json REQUIRED)

fieldloom_layer(rig_client
    USES core audio audio_live assets media evidence room room_live gpu render host live net sound room_client fusion
    PRIVATE nlohmann_json::nlohmann_json TBB::tbb)
set_source_files_properties(live/papers.cpp PROPERTIES COMPILE_DEFINITIONS FIELDLOOM_VERSION="${PROJECT_VERSION}")
fieldloom_module(rig rig_client)
add_dependencies(rig_module codecs_module pipewire_module)
fieldloom_ship(web share/fieldloom/web WITH_SOURCES)
