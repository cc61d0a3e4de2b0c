pkg_check_modules(PIPEWIRE REQUIRED IMPORTED_TARGET libpipewire-0.3)
fieldloom_layer(pipewire USES core sound PRIVATE PkgConfig::PIPEWIRE)
fieldloom_module(pipewire pipewire)
