# The network that takes speech out of the mixture for prompts, and says when they may rest.
#   biear-train speech_filter.yaml --start biear_ros/weights/speech_filter.safetensors
backend: speech_filter
scenes:
  seconds: 6.0
  source_count_shares: [0.0, 0.3, 0.5, 0.2]
  speech_share: 0.55
  more_speech_share: 0.25
  more_sounds_share: 0.75
  sound_level_share: 0.3
  no_bass_share: 0.1
  word_share: 0.1
  loudspeaker_share: 0.4
  moving_share: 0.0
  turning_share: 0.0
  anechoic_share: 0.03
  snr_db: [8, 50]
  rumble_share: 0.03
  head_variants: 16
  pool: 9000
seed: 14
steps: 6000
batch: 16
optimiser: muon
learning_rate: [0.004, 0.003, 0.0]
warmup_steps: 30
weight_decay: 0.05
validate_every: 500
validation_scenes: 384
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences and the sounds
  of sounds.csv, with synthetic tones and machines, in simulated rooms. No non-commercial data.
