fieldloom_layer(audio_live USES core audio)
