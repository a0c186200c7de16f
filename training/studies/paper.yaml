# BiEAR's study with the paper's hyper-parameters (its sections 3.1 and 3.2). It needs a GPU.
# Each row sets its own back-end and front-end. KU100 and the Surrey rooms stand in for TU Berlin's.
stages:
  - &recipe
    backend: sectors
    heads:
      - heads/ku100/0.5m.sofa
      - heads/ku100/1m.sofa
      - heads/ku100/1.5m.sofa
      - heads/ku100/3.25m.sofa
    sectors: {correlation: raw, correlation_layer: false}
    scenes: {source_count_shares: [0, 1, 1, 1], augment: false}
    seed: 1
    distinct_scenes: 72000
    batch: 64
    steps: 112500  # 100 epochs
    validate_every: 1125
    validation_scenes: 9000
    patience: 10
    optimiser: adam
    learning_rate: [0.0001]
    weight_decay: 0.00001
    gradient_clip: 0.3
    compile: true
    licence: CC BY-SA 4.0
    data: Training splits of LibriSpeech and speechocean762, through the KU100 head.
transfer:
  <<: *recipe
  distinct_scenes: 900
  steps: 282  # 20 epochs
  validate_every: 14
  validation_scenes: 256
rooms: [rooms/surrey_a.sofa, rooms/surrey_c.sofa]
test_clips: 9000
repeated: [fixed, dual_relative]
