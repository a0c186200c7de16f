# The default model. It learns on from the one before, whose recipes its checkpoint keeps.
#   biear-train voting.yaml --start biear_ros/weights/default.safetensors
backend: voting
frontend: {controller: dual, control: absolute, levels: magnitudes, unit_area: true, period: 10, hidden: 32}
voting: {cell_frames: 2}
scenes:
  seconds: 6.0
  source_count_shares: [0.02, 0.3, 0.32, 0.31, 0.05]
  speech_share: 0.8
  more_speech_share: 0.25
  more_sounds_share: 0.6
  sound_level_share: 0.55
  no_bass_share: 0.16
  word_share: 0.15
  loudspeaker_share: 0.4
  moving_share: 0.17
  hurrying_share: 0.65
  raised_share: 0.22
  overhead_share: 0.12
  facing_away_share: 0.1
  mirror_share: 0.08
  same_place_share: 0.05
  anechoic_share: 0.08
  furnished_share: 0.45
  measured_rooms: [arrays/office_line32.npz]
  measured_room_share: 0.06
  snr_db: [0, 45]
  crowd_share: 0.13
  near_crowd_share: 0.5
  rumble_share: 0.1
  turning_share: 0.05
  head_variants: 8
  heads_3d: [heads_3d/ku100.sofa]
  mounted_share: 0.26
  measured_bodies: [arrays/microcone.npz]
  cheap_share: 0.5
voting_loss: {lateral: 5, misses: 1.5, present: 10, offset: 0.9, speech: 0.8, masks: 0.7}
seed: 15
steps: 4400
batch: 16
chunks: 5
optimiser: muon
learning_rate: [0.0007, 0.0007, 0.00035, 0.0]
warmup_steps: 60
weight_decay: 0.05
compile: true
validate_every: 550
validation_scenes: 160
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences, the sounds of
  sounds.csv, and the KEMAR (3 m), KU100, CIPIC and ARI heads, in simulated rooms. The measured
  responses of Politecnico di Milano's office and of HARK's Microcone. No non-commercial data.
