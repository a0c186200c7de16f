# The network that fuses an array's votes with the answers of two of its pairs.
# Its scenes are heard by the shipped voting model.
backend: fusion
scenes:
  seconds: 3.2
  source_count_shares: [0.03, 0.25, 0.32, 0.33, 0.07]
  speech_share: 0.85
  moving_share: 0.07
  anechoic_share: 0.04
  snr_db: [3, 45]
  more_speech_share: 0.15
  more_sounds_share: 0.6
  no_bass_share: 0.1
  raised_share: 0.75
  facing_away_share: 0.15
  furnished_share: 0.6
  crowd_share: 0.03
  pool: 2600
seed: 7
steps: 2600
batch: 8
optimiser: muon
learning_rate: [0.004, 0.0]
warmup_steps: 30
weight_decay: 0.2
validate_every: 650
validation_scenes: 240
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences and the sounds
  of sounds.csv, on simulated arrays in simulated rooms. No non-commercial data.
