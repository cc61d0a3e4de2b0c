# A module of its own, so that `trace` loads FFmpeg only for an MP4.
fieldloom_layer(film USES core assets media)
fieldloom_module(film film)
