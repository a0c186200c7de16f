# BiEAR's study for two processor cores, with one budget for all rows: 153,600 clips, for which
# the five variants share one run with fixed filters, and then 25,600 more for each row.
# In so few steps the paper's Adam at 0.0001 learns little, so this has Muon at a higher rate.
stages:
  - &recipe
    backend: sectors
    heads:
      - heads/ku100/0.5m.sofa
      - heads/ku100/1m.sofa
      - heads/ku100/1.5m.sofa
      - heads/ku100/3.25m.sofa
    scenes: {source_count_shares: [0.04, 0.32, 0.32, 0.32]}
    seed: 1
    batch: 64
    steps: 2400
    validate_every: 600
    validation_scenes: 1024
    optimiser: muon
    learning_rate: [0.0025, 0.0025, 0.0008]
    warmup_steps: 20
    weight_decay: 0.05
    gradient_clip: 0.3
    licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
    data: Training splits of LibriSpeech and speechocean762, through the KU100 head.
  - <<: *recipe
    seed: 2
    steps: 400
    validate_every: 200
    learning_rate: [0.0008, 0.0]
transfer:
  <<: *recipe
  seed: 3
  distinct_scenes: 900
  steps: 282  # 20 epochs
  validate_every: 48
  validation_scenes: 256
  learning_rate: [0.0008, 0.0]
rooms: [rooms/surrey_a.sofa, rooms/surrey_c.sofa]
test_clips: 1800
repeated: [fixed]
