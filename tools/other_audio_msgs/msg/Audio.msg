AudioData audio_data
AudioInfo info
