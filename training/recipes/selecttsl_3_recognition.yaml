# The shipped SelectTSL, third stage: our recogniser joins, and learns alone.
#   biear-train selecttsl_3_recognition.yaml --start runs/selecttsl_2_all/model.safetensors
backend: selecttsl
selecttsl: {blocks: 3, votes: true, recogniser: 64}
prompted: {trains: recognition, seconds: 3.2, more_sounds_share: 0.35}
seed: 7
steps: 4000
batch: 32
optimiser: muon
learning_rate: [0.004, 0.003, 0.0]
warmup_steps: 30
weight_decay: 0.1
gradient_clip: 5
validate_every: 500
validation_scenes: 512
non_commercial: true
bfloat16: true
