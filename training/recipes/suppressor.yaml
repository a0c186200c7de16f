# The network that removes what the linear echo canceller leaves.
backend: suppressor
scenes:
  seconds: 9.0
  more_speech_share: 0.2
  more_sounds_share: 0.6
  no_bass_share: 0.1
  word_share: 0.15
  pool: 900
seed: 10
steps: 1500
batch: 6
optimiser: muon
learning_rate: [0.006, 0.005, 0.0]
warmup_steps: 30
weight_decay: 0.02
validate_every: 250
validation_scenes: 96
licence: CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE
data: >-
  Training splits of LibriSpeech, speechocean762, EmoDB, FLEURS, ESC-10, ambiences and the sounds
  of sounds.csv, with synthetic tones and music, in simulated rooms. No non-commercial data.
