# A module of its own, so that a rig of microphones never loads FFmpeg.
fieldloom_layer(rig_codecs USES rig_client)
fieldloom_module(codecs rig_codecs)
