# The shipped SelectTSL, first stage: the extraction network alone, which learns from one ear.
backend: selecttsl
selecttsl: {blocks: 3, votes: true}
prompted: {trains: extraction, moving_share: 0, seconds: 2.4}
seed: 4
steps: 3000
batch: 12
optimiser: muon
learning_rate: [0.003, 0.001]
warmup_steps: 50
weight_decay: 0.1
gradient_clip: 5
bfloat16: true
validate_every: 400
validation_scenes: 192
non_commercial: true
