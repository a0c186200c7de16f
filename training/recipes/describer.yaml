# The model that gives each track its speech probability. It learns on from the one before, and
# its ghosts are the false peaks of the shipped voting model.
#   biear-train describer.yaml --start biear_ros/weights/describer.safetensors
backend: describer
describer: {cell_channels: 16}
scenes:
  seconds: 2.4
  source_count_shares: [0.02, 0.33, 0.4, 0.2, 0.05]
  speech_share: 0.55
  moving_share: 0.02
  turning_share: 0
  anechoic_share: 0.07
  snr_db: [-3, 40]
  more_speech_share: 0.25
  more_sounds_share: 0.6
  sound_level_share: 0.7
  no_bass_share: 0.25
  word_share: 0.35
  loudspeaker_share: 0.35
  raised_share: 0.3
  facing_away_share: 0.2
  mirror_share: 0.12
  same_place_share: 0.1
  furnished_share: 0.55
  measured_rooms: [arrays/office_line32.npz]
  measured_room_share: 0.06
  crowd_share: 0.1
  rumble_share: 0.12
  heads_3d: [heads_3d/ku100.sofa]
  mounted_share: 0.35
  measured_bodies: [arrays/microcone.npz]
  cheap_share: 0.6
  head_variants: 2
  pool: 9000
  onset_share: 0.4
  ghost_share: 0.6
seed: 12
steps: 2400
batch: 128
optimiser: muon
learning_rate: [0.002, 0.0]
warmup_steps: 50
weight_decay: 0.2
validate_every: 400
validation_scenes: 1536
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences, the sounds of
  sounds.csv, and the KEMAR (3 m), KU100, CIPIC and ARI heads, in simulated rooms. The measured
  responses of Politecnico di Milano's office and of HARK's Microcone. No non-commercial data.
