# The shipped SelectTSL, fifth stage: frozen CLAP takes the recogniser's place, and its guide learns.
#   biear-train selecttsl_5_guide.yaml --start runs/selecttsl_4_all/model.safetensors
backend: selecttsl
selecttsl: {blocks: 3, votes: true, clap_guide: 160}
prompted:
  trains: recognition
  seconds: 2.5
  rooms: any
  banked_rooms: 200
  moving_share: 0
  pair_share: 0.05
  third_class_share: 0.25
  more_sounds_share: 0.45
  held_out: []
  pool: 40000
seed: 9
steps: 5000
batch: 32
optimiser: muon
learning_rate: [0.003, 0.002, 0.0]
warmup_steps: 30
weight_decay: 0.1
gradient_clip: 5
bfloat16: true
validate_every: 500
validation_scenes: 512
non_commercial: true
