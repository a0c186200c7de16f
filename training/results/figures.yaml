# Written by `biear-benchmark all`. docs/results.md explains the figures.
version: 1
cases:
  accuracy/anechoic:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9788, error_deg: 0.4615, wrong_side: 0.0021, flagged: 0.0093, folded_f1: 0.9834, folded_recall: 0.9693,
      folded_error_deg: 0.4526, id_switches: 2.0, onset_ms: 200.0, warned: 0.0167, SRP/f1: 0.3983, SRP/folded_f1: 0.6693,
      NormMUSIC/f1: 0.331, NormMUSIC/folded_f1: 0.5938, Steered/f1: 0.5713, Steered/folded_f1: 0.6289}
  accuracy/room_1_2:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9955, error_deg: 1.3809, wrong_side: 0.0004, flagged: 0.3231, folded_f1: 0.996, folded_recall: 0.9925,
      folded_error_deg: 1.3822, id_switches: 0.0, onset_ms: 200.0, warned: 0.0}
  recordings/esp32:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 4058118f74ee}
    figures: {found: 0.6837, extra: 0.0, error_deg: 3.6374, gcc_phat_found: 1.0, with_talker: 3.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/kinect:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 4058118f74ee}
    figures: {found: 1.0, extra: 0.0, error_deg: 2.2618, gcc_phat_found: 1.0, with_talker: 6.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/respeaker:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 4058118f74ee}
    figures: {found: 0.7971, extra: 0.5785, error_deg: 6.5605, gcc_phat_found: 0.7826, with_talker: 18.0, without_talker: 42.0,
      false_speakers: 1.0}
  recordings/ring:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 4058118f74ee}
    figures: {found: 0.9936, extra: 0.2101, error_deg: 4.2405, gcc_phat_found: 0.58, with_talker: 28.0, without_talker: 0.0,
      false_speakers: 0.0}
