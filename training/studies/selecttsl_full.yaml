# SelectTSL's study as published, for a GPU: every row trains whole and from nothing, with the
# settings of the recipe selecttsl_full. It has never been run.
paper: selecttsl
stages:
  - backend: selecttsl
    selecttsl:
      embedding: 256
      width: 192
      blocks: 6
      enhancer_channels: 32
      estimator_width: 256
      compression: none
      decoder: magnitude
    prompted: {seconds: 5.0, si_snr: exact, label_width_deg: 0, banked_rooms: 200}
    seed: 6
    steps: 100000
    batch: 16
    optimiser: adam
    learning_rate: [0.0005, 0.0003, 0.0]
    warmup_steps: 1000
    gradient_clip: 5
    device: cuda
    bfloat16: true
    validate_every: 2000
    validation_scenes: 256
    non_commercial: true
test_clips: 1000
