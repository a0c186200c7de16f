# The shipped SelectTSL, fourth stage: the rest of the model learns to use the recogniser.
#   biear-train selecttsl_4_all.yaml --start runs/selecttsl_3_recognition/model.safetensors
backend: selecttsl
selecttsl: {blocks: 3, votes: true, recogniser: 64}
prompted: {trains: all, seconds: 3.2, more_sounds_share: 0.5}
seed: 8
steps: 700
batch: 12
optimiser: muon
learning_rate: [0.002, 0.00165, 0.0]
warmup_steps: 30
weight_decay: 0.1
gradient_clip: 5
bfloat16: true
validate_every: 250
validation_scenes: 120
non_commercial: true
licence: CC BY-NC 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of 40 classes of ESC-50 (non-commercial), the sounds of sounds.csv, LibriSpeech,
  speechocean762 and ambiences, on a simulated 20 cm pair in a room with T60 0.2 s.
