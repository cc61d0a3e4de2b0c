# A module of its own: libavfilter brings 33 more libraries, which only a picture that must be reshaped needs.
pkg_check_modules(AVFILTER REQUIRED IMPORTED_TARGET libavfilter)
fieldloom_layer(filters USES core media PRIVATE PkgConfig::AVFILTER PkgConfig::FFMPEG)
fieldloom_module(filters filters)
