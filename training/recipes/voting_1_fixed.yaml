# The default model, first stage: fixed filters, which train twice as fast as adaptive ones.
backend: voting
frontend: {controller: none, control: absolute, levels: magnitudes, unit_area: true}
seed: 1
steps: 8800
batch: 16
chunks: 4
optimiser: muon
learning_rate: [0.0032, 0.0007]
warmup_steps: 60
weight_decay: 0.15
bfloat16: true
compile: true
