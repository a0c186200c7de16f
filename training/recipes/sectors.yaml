# BiEAR as published: dual controller, relative control, and the paper's optimiser.
# The paper trains for up to 100 epochs of 72,000 clips. KU100 stands in for its KEMAR.
backend: sectors
frontend: {controller: dual, control: relative}
heads:
  - heads/ku100/0.5m.sofa
  - heads/ku100/1m.sofa
  - heads/ku100/1.5m.sofa
  - heads/ku100/3.25m.sofa
sectors: {correlation: raw, correlation_layer: false}
scenes: {source_count_shares: [0.04, 0.32, 0.32, 0.32], augment: false}
seed: 1
steps: 112500
batch: 64
optimiser: adam
learning_rate: [0.0001]
weight_decay: 0.00001
gradient_clip: 0.3
compile: true
validate_every: 1125
validation_scenes: 1024
licence: CC BY-SA 4.0
data: Training splits of LibriSpeech and speechocean762, through the KU100 head.
