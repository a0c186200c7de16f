# The shipped SelectTSL, sixth stage: the rest of the model learns to use the guide.
#   biear-train selecttsl_6_all.yaml --start runs/selecttsl_5_guide/model.safetensors
backend: selecttsl
selecttsl: {blocks: 3, votes: true, clap_guide: 160}
prompted:
  trains: all
  seconds: 2.5
  banked_rooms: 150
  absent_share: 0.3
  more_sounds_share: 0.6
  held_out: []
seed: 10
steps: 1600
batch: 12
optimiser: muon
learning_rate: [0.002, 0.0016667, 0.0]
warmup_steps: 30
weight_decay: 0.1
gradient_clip: 5
bfloat16: true
validate_every: 400
validation_scenes: 120
non_commercial: true
licence: CC BY-NC 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of ESC-50 and household.csv (non-commercial), the sounds of sounds.csv,
  LibriSpeech, speechocean762 and ambiences, on a simulated 20 cm pair in a room with T60 0.2 s.
