pkg_check_modules(APRILTAG REQUIRED IMPORTED_TARGET apriltag)
fieldloom_layer(vision USES core space PRIVATE PkgConfig::APRILTAG)
target_compile_options(fieldloom_vision PRIVATE -O3)
