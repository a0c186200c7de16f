# The ablation: voting_2_adaptive.yaml with the filters left fixed.
#   biear-train voting_2_fixed.yaml --start runs/voting_1_fixed/model.safetensors
backend: voting
frontend: {controller: none, control: absolute, levels: magnitudes, unit_area: true}
scenes: {seconds: 9.6, loudspeaker_share: 0.4, moving_share: 0.22, speech_share: 0.8}
seed: 2
steps: 1280
batch: 16
chunks: 8
optimiser: muon
learning_rate: [0.0007, 0.000466667, 0.0]
warmup_steps: 30
weight_decay: 0.15
bfloat16: true
compile: true
validate_every: 640
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, ESC-10, ambiences, and the KEMAR (3 m), KU100,
  CIPIC and ARI heads, in simulated rooms. No non-commercial data.
