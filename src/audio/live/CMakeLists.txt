fieldloom_layer(audio_live USES core audio)
target_compile_options(fieldloom_audio_live PRIVATE -O3)
