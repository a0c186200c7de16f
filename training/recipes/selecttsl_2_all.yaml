# The shipped SelectTSL, second stage: the whole model, with our votes.
#   biear-train selecttsl_2_all.yaml --start runs/selecttsl_1_extraction/model.safetensors
backend: selecttsl
selecttsl: {blocks: 3, votes: true}
prompted: {trains: all, seconds: 2.4}
seed: 5
steps: 1500
batch: 12
optimiser: muon
learning_rate: [0.002, 0.0015, 0.0]
warmup_steps: 30
weight_decay: 0.1
gradient_clip: 5
bfloat16: true
validate_every: 300
validation_scenes: 96
non_commercial: true
licence: CC BY-NC 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of 40 classes of ESC-50 (non-commercial), LibriSpeech, speechocean762 and
  ambiences, on a simulated 20 cm pair in a room with T60 0.2 s.
