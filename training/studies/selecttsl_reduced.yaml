# SelectTSL's study for one core. Every row takes the shipped model's extraction network, and learns
# to localise from nothing, without our votes:
#   biear-study selecttsl_reduced.yaml --start biear_ros/weights/selecttsl.safetensors
paper: selecttsl
stages:
  - &first
    backend: selecttsl
    selecttsl: {blocks: 3, clap_guide: 160}
    prompted: {trains: localisation, seconds: 1.6, cue_shares: [1, 0, 0], absent_share: 0.15, pool: 3000}
    seed: 1
    steps: 800
    batch: 8
    optimiser: muon
    learning_rate: [0.008, 0.003]
    warmup_steps: 20
    weight_decay: 0.05
    gradient_clip: 5
    bfloat16: true
    validate_every: 400
    validation_scenes: 96
    non_commercial: true
  - <<: *first
    prompted: {trains: all, seconds: 1.6, cue_shares: [1, 0, 0], absent_share: 0.15, pool: 3000}
    seed: 2
    steps: 240
    learning_rate: [0.002, 0.0]
    validate_every: 240
test_clips: 200
