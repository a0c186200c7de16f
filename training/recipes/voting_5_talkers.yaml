# The default model, last stage: more talkers at once, and a loss that puts finding them first.
# The describer has the last word on speech.
#   biear-train voting_5_talkers.yaml --start runs/voting_4_long/model.safetensors
backend: voting
frontend: {controller: dual, control: absolute, levels: magnitudes, unit_area: true, period: 10}
scenes:
  seconds: 7.2
  source_count_shares: [0.02, 0.2, 0.33, 0.38, 0.07]
  speech_share: 0.8
  moving_share: 0.2
  turning_share: 0.02
  anechoic_share: 0.12
  more_speech_share: 0.25
  more_sounds_share: 0.6
  sound_level_share: 0.55
  no_bass_share: 0.12
  loudspeaker_share: 0.4
  raised_share: 0.15
  facing_away_share: 0.1
  mirror_share: 0.1
  same_place_share: 0.06
  furnished_share: 0.35
  crowd_share: 0.05
  rumble_share: 0.08
  heads_3d: [heads_3d/ku100.sofa]
  mounted_share: 0.25
  cheap_share: 0.45
voting_loss: {lateral: 5, misses: 2.5, present: 10, offset: 0.9, speech: 0.6}
seed: 6
steps: 1344
batch: 16
chunks: 6
optimiser: muon
learning_rate: [0.0006, 0.00042, 0.0]
warmup_steps: 20
weight_decay: 0.1
compile: true
validate_every: 672
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences, the sounds of
  sounds.csv, and the KEMAR (3 m), KU100, CIPIC and ARI heads, in simulated rooms.
  No non-commercial data.
