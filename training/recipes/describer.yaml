# The model that gives each track its speech probability and its distance.
backend: describer
scenes:
  seconds: 3.2
  source_count_shares: [0, 0.45, 0.3, 0.2, 0.05]
  speech_share: 0.6
  moving_share: 0.03
  turning_share: 0
  anechoic_share: 0.07
  loudspeaker_share: 0.5
  head_variants: 2
  pool: 12000
seed: 3
steps: 2800
batch: 128
optimiser: muon
learning_rate: [0.004, 0.0]
warmup_steps: 50
weight_decay: 0.3
bfloat16: true
validate_every: 700
validation_scenes: 3072
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, ESC-10, ambiences, and the KEMAR (3 m), KU100,
  CIPIC and ARI heads, in simulated rooms. No non-commercial data.
