# A fair trial for BiEAR's controllers: fixed filters, one controller and two, for 2,400 steps each
# and with two seeds. All begin from one back-end, with new controllers:
#   biear-study controllers.yaml --start runs/reduced/dual_relative/best.safetensors
stages:
  - backend: sectors
    heads:
      - heads/ku100/0.5m.sofa
      - heads/ku100/1m.sofa
      - heads/ku100/1.5m.sofa
      - heads/ku100/3.25m.sofa
    scenes: {source_count_shares: [0.04, 0.32, 0.32, 0.32]}
    seed: 4
    batch: 16
    steps: 2400
    validate_every: 1200
    validation_scenes: 512
    optimiser: adam
    learning_rate: [0.0003, 0.0002, 0.0]
    warmup_steps: 50
    weight_decay: 0.00001
    gradient_clip: 0.3
    compile: true
    licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
    data: Training splits of LibriSpeech and speechocean762, through the KU100 head.
rooms: [rooms/surrey_a.sofa, rooms/surrey_c.sofa]
changing_noise: true
test_clips: 900
rows: [fixed, single_relative, dual_relative]
repeated: [fixed, single_relative, dual_relative]
