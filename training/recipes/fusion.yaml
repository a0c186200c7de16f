# The network that fuses an array's votes with the answers of two of its pairs.
# Its scenes are heard by the shipped voting model. It learns on from the one before.
#   biear-train fusion.yaml --start biear_ros/weights/fusion.safetensors
backend: fusion
scenes:
  seconds: 3.2
  source_count_shares: [0.03, 0.32, 0.31, 0.29, 0.05]
  speech_share: 0.85
  moving_share: 0.18
  hurrying_share: 0.7
  word_share: 0.12
  anechoic_share: 0.04
  snr_db: [3, 45]
  more_speech_share: 0.15
  more_sounds_share: 0.6
  no_bass_share: 0.1
  raised_share: 0.75
  overhead_share: 0.15
  facing_away_share: 0.15
  furnished_share: 0.6
  measured_rooms: [arrays/office_line32.npz]
  measured_room_share: 0.06
  crowd_share: 0.04
  pool: 1800
seed: 17
steps: 1200
batch: 8
optimiser: muon
learning_rate: [0.0012, 0.0]
warmup_steps: 30
weight_decay: 0.2
validate_every: 600
validation_scenes: 160
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences and the sounds
  of sounds.csv, on simulated arrays in simulated rooms, and the measured responses of Politecnico
  di Milano's office. No non-commercial data.
