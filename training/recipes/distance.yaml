# The network that gives each track its distance, with a spread. It learns on from the one of
# release afd4a65, whose rooms kept closer to the theory.
#   biear-train distance.yaml --start biear_ros/weights/distance.safetensors
backend: distance
scenes:
  seconds: 4.0
  source_count_shares: [0, 0.75, 0.25]
  speech_share: 0.88
  moving_share: 0
  turning_share: 0
  anechoic_share: 0.04
  snr_db: [8, 60]
  more_speech_share: 0.15
  more_sounds_share: 0.6
  no_bass_share: 0.06
  loudspeaker_share: 0.35
  raised_share: 0.5
  facing_away_share: 0.22
  furnished_share: 0.3
  mounted_share: 0.3
  measured_bodies: [arrays/microcone.npz]
  cheap_share: 0.4
  rumble_share: 0.1
  head_variants: 2
  pool: 12000
seed: 9
steps: 500
batch: 256
optimiser: muon
learning_rate: [0.001, 0.0]
warmup_steps: 50
weight_decay: 1.0
validate_every: 125
validation_scenes: 4096
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences, the sounds of
  sounds.csv, and the KEMAR (3 m), KU100, CIPIC and ARI heads, in simulated rooms. The measured
  responses of HARK's Microcone. No non-commercial data.
