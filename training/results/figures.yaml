# Written by `biear-benchmark all`. docs/results.md explains the figures.
version: 1
cases:
  accuracy/8cm_on_20cm:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.1278, folded_recall: 0.1138, folded_error_deg: 5.1785, id_switches: 0.0, onset_ms: .inf,
      warned: 0.6667}
  accuracy/anechoic:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9788, error_deg: 0.4615, wrong_side: 0.0021, flagged: 0.0093, folded_f1: 0.9834, folded_recall: 0.9693,
      folded_error_deg: 0.4526, id_switches: 2.0, onset_ms: 200.0, warned: 0.0167, SRP/f1: 0.3983, SRP/folded_f1: 0.6693,
      NormMUSIC/f1: 0.331, NormMUSIC/folded_f1: 0.5938, Steered/f1: 0.5713, Steered/folded_f1: 0.6289}
  accuracy/by_a_wall:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.8972, folded_recall: 0.9063, folded_error_deg: 3.0172, id_switches: 1.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.6962, SRP/folded_f1: 0.6962, NormMUSIC/f1: 0.6229, NormMUSIC/folded_f1: 0.6229, Steered/f1: 0.686,
      Steered/folded_f1: 0.686}
  accuracy/calibrated_head:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9012, error_deg: 1.2645, wrong_side: 0.0591, flagged: 0.0255, folded_f1: 0.9596, folded_recall: 0.9337,
      folded_error_deg: 1.3399, id_switches: 5.0, onset_ms: 200.0, warned: 0.0}
  accuracy/crowd:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.8694, folded_recall: 0.8565, folded_error_deg: 1.6605, id_switches: 3.0, onset_ms: 400.0,
      warned: 0.0167}
  accuracy/generic_head:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.7488, error_deg: 3.3533, wrong_side: 0.0205, flagged: 0.4427, folded_f1: 0.9287, folded_recall: 0.8947,
      folded_error_deg: 3.3861, id_switches: 1.0, onset_ms: 200.0, warned: 0.0}
  accuracy/generic_on_8cm:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.1952, folded_recall: 0.1912, folded_error_deg: 6.4405, id_switches: 1.0, onset_ms: .inf,
      warned: 0.95}
  accuracy/hiss_and_hum:
    method: {split: test, size: 30, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {with_speaker: 0.0}
  accuracy/machines:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {with_speaker: 0.0}
  accuracy/more_voices:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.9972, folded_recall: 0.9944, folded_error_deg: 0.9328, id_switches: 0.0, onset_ms: 200.0,
      warned: 0.0}
  accuracy/no_bass:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.9161, folded_recall: 0.8654, folded_error_deg: 2.8287, id_switches: 0.0, onset_ms: 800.0,
      warned: 0.0}
  accuracy/noisy_room:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.982, error_deg: 1.2436, wrong_side: 0.0028, flagged: 0.425, folded_f1: 0.985, folded_recall: 0.977,
      folded_error_deg: 1.2552, id_switches: 1.0, onset_ms: 200.0, warned: 0.0333, SRP/f1: 0.8571, SRP/folded_f1: 0.8571,
      NormMUSIC/f1: 0.8109, NormMUSIC/folded_f1: 0.8109, Steered/f1: 0.7781, Steered/folded_f1: 0.7781}
  accuracy/other_sounds:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {with_speaker: 0.0275}
  accuracy/own_head:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.949, error_deg: 0.9646, wrong_side: 0.0169, flagged: 0.0185, folded_f1: 0.9612, folded_recall: 0.9376,
      folded_error_deg: 0.9423, id_switches: 4.0, onset_ms: 200.0, warned: 0.0, SRP/f1: 0.287, SRP/folded_f1: 0.6329,
      NormMUSIC/f1: 0.2797, NormMUSIC/folded_f1: 0.5976, Steered/f1: 0.6189, Steered/folded_f1: 0.6723}
  accuracy/pair_20cm:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.9845, folded_recall: 0.9707, folded_error_deg: 0.6892, id_switches: 3.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.5033, SRP/folded_f1: 0.9397, NormMUSIC/f1: 0.4828, NormMUSIC/folded_f1: 0.8909, Steered/f1: 0.4981,
      Steered/folded_f1: 0.9352}
  accuracy/pair_8cm:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.9789, folded_recall: 0.9617, folded_error_deg: 1.4529, id_switches: 2.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.4252, SRP/folded_f1: 0.8247, NormMUSIC/f1: 0.4153, NormMUSIC/folded_f1: 0.7686, Steered/f1: 0.4042,
      Steered/folded_f1: 0.791}
  accuracy/room:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9881, error_deg: 1.3313, wrong_side: 0.004, flagged: 0.3166, folded_f1: 0.9923, folded_recall: 0.9848,
      folded_error_deg: 1.3398, id_switches: 1.0, onset_ms: 200.0, warned: 0.0, SRP/f1: 0.9165, SRP/folded_f1: 0.9165,
      NormMUSIC/f1: 0.8191, NormMUSIC/folded_f1: 0.8191, Steered/f1: 0.8429, Steered/folded_f1: 0.8429}
  accuracy/room_1_2:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9955, error_deg: 1.3809, wrong_side: 0.0004, flagged: 0.3231, folded_f1: 0.996, folded_recall: 0.9925,
      folded_error_deg: 1.3822, id_switches: 0.0, onset_ms: 200.0, warned: 0.0}
  accuracy/shoebox:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.9454, folded_recall: 0.9415, folded_error_deg: 2.6608, id_switches: 0.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.7104, SRP/folded_f1: 0.7104, NormMUSIC/f1: 0.6588, NormMUSIC/folded_f1: 0.6588, Steered/f1: 0.7082,
      Steered/folded_f1: 0.7082}
  accuracy/tones:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {with_speaker: 0.0086}
  accuracy/turned_head:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.931, error_deg: 1.9443, wrong_side: 0.0314, flagged: 0.0299, folded_f1: 0.9561, folded_recall: 0.9197,
      folded_error_deg: 1.9047, id_switches: 4.0, onset_ms: 200.0, warned: 0.0}
  accuracy/turned_head_speech:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.8733, error_deg: 1.8994, wrong_side: 0.0939, flagged: 0.0248, folded_f1: 0.9571, folded_recall: 0.9237,
      folded_error_deg: 1.8858, id_switches: 2.0, onset_ms: 200.0, warned: 0.0167}
  accuracy/turns:
    method: {split: test, size: 6, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9056, error_deg: 1.0172, wrong_side: 0.0547, flagged: 0.0196, folded_f1: 0.9865, folded_recall: 0.9994,
      folded_error_deg: 1.076, id_switches: 1.0, onset_ms: 100.0, warned: 0.0}
  accuracy/unbalanced_head:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.8814, error_deg: 1.0628, wrong_side: 0.0586, flagged: 0.0305, folded_f1: 0.948, folded_recall: 0.9294,
      folded_error_deg: 1.1046, id_switches: 3.0, onset_ms: 200.0, warned: 0.0}
  accuracy/unbalanced_room:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9705, error_deg: 1.2702, wrong_side: 0.0203, flagged: 0.4375, folded_f1: 0.9919, folded_recall: 0.9848,
      folded_error_deg: 1.2636, id_switches: 1.0, onset_ms: 200.0, warned: 0.0}
  accuracy/vacuum_cleaner:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {folded_f1: 0.8687, folded_recall: 0.8379, folded_error_deg: 2.0185, id_switches: 0.0, onset_ms: 300.0,
      warned: 0.0333}
  accuracy/walking:
    method: {split: test, size: 12, unit: scenes, processor: AMD EPYC, code: 4058118f74ee}
    figures: {f1: 0.9742, error_deg: 1.2418, wrong_side: 0.0, flagged: 0.0303, folded_f1: 0.9753, folded_recall: 0.9742,
      folded_error_deg: 1.2152, id_switches: 2.0, onset_ms: 200.0, warned: 0.0}
  alarms/measured_arrays:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 0.0, warned: 1.0}
  alarms/measured_heads:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 1.0, warned: 5.0}
  alarms/measured_pairs:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 0.0, warned: 5.0}
  alarms/measured_rooms:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/real_devices:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 30.0, blanked: 0.0, warned: 0.0}
  alarms/real_pairs:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 187.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_arrays:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_halls:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_heads:
    method: {split: test, size: 300, unit: scenes, processor: AMD EPYC, code: 9e20359c97cc}
    figures: {takes: 300.0, blanked: 1.0, warned: 0.0}
  arrays/cost:
    method: {split: test, size: 6, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {four_times_a_pair: 2.076, four_percent: 20.1178, six_times_a_pair: 2.1199, six_percent: 23.9555}
  arrays/elevation:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {within_15: 0.9706, median_error_deg: 2.5121, f1: 0.9851, azimuth_error_deg: 1.1456}
  arrays/line:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {f1: 0.9202, precision: 0.9516, recall: 0.8909, error_deg: 2.5351, warned: 0.0}
  arrays/one_dead:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {f1: 0.9386, precision: 0.9678, recall: 0.9111, error_deg: 2.0896, warned: 1.0}
  arrays/recordings:
    method: {split: test, size: 1, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {respeaker_warned: 0.0, respeaker_false_speakers: 0.0, respeaker_found: 1.0, respeaker_extra: 0.1481,
      kinect_warned: 0.0, kinect_found: 1.0, kinect_extra: 0.0, ring_warned: 0.0, ring_found: 1.0, ring_extra: 0.0909}
  arrays/ring:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {f1: 0.9697, precision: 0.9812, recall: 0.9585, error_deg: 1.3864, warned: 0.0}
  arrays/separation_ring:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {array_db: 5.2423, pair_db: 3.3782, microphone_db: -0.6859}
  arrays/separation_square:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {array_db: 4.8453, pair_db: 3.6124, microphone_db: -0.9296}
  arrays/square:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {f1: 0.9611, precision: 0.9981, recall: 0.9268, error_deg: 1.6007, warned: 0.0}
  arrays/square_peers:
    method: {split: test, size: 60, unit: scenes, processor: AMD EPYC, code: c9dce1e2e182}
    figures: {SRP/f1: 0.5265, SRP/folded_f1: 0.5643, NormMUSIC/f1: 0.6419, NormMUSIC/folded_f1: 0.6694}
  distances/aachen_stairway:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.782, exact: 0.785, constant_exact: 0.46, within_one: 0.9976, constant_within_one: 1.0, confidence: 0.3968,
      median_factor: 1.1565, constant_factor: 1.5, bias_factor: 0.9337}
  distances/simulated:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.9534, exact: 0.4709, constant_exact: 0.3071, within_one: 0.8705, constant_within_one: 0.6789,
      confidence: 0.4336, median_factor: 1.3729, constant_factor: 1.7546, bias_factor: 0.9399}
  faults/25 dB weak:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/all silent:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/copy:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 0.925}
  faults/crosstalk:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.5, pair_8cm: 0.225, real_room: 0.5}
  faults/faint noise:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/inverted:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 1.0}
  faults/late by 1 ms:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 0.65}
  faults/late by 30 ms:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 0.975}
  faults/loud noise:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/muffled at 1.5 kHz:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.95, pair_8cm: 0.95, real_room: 0.975}
  faults/muffled at 3 kHz:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.95, pair_8cm: 0.6, real_room: 1.0}
  faults/muffled at 600 Hz:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.95, pair_8cm: 0.95, real_room: 0.725}
  faults/noise suppression:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/silent:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/swapped:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 0.85}
  faults/wrapping:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: fc2bd2efccee}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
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
  turning/pair_turn_30:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.98, told/on_target: 0.9, told/side_known: 0.97, told/side_wrong: 0.0, told/new_track: 0.03,
      not_told/id_held: 0.08, not_told/on_target: 0.04, not_told/side_known: 0.0, not_told/side_wrong: 0.0, not_told/new_track: 0.99}
  turning/pair_turn_90:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.98, told/on_target: 0.92, told/side_known: 0.98, told/side_wrong: 0.0, told/new_track: 0.07,
      not_told/id_held: 0.09, not_told/on_target: 0.04, not_told/side_known: 0.0, not_told/side_wrong: 0.0, not_told/new_track: 1.0}
  turning/self_speech:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 1.0, told/on_target: 0.99, told/side_known: 0.97, told/side_wrong: 0.01, told/new_track: 0.0,
      not_told/id_held: 0.05, not_told/on_target: 0.04, not_told/side_known: 0.98, not_told/side_wrong: 0.01, not_told/new_track: 0.96}
  turning/turn_90:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.99, told/on_target: 1.0, told/side_known: 0.99, told/side_wrong: 0.0, told/new_track: 0.01,
      not_told/id_held: 0.08, not_told/on_target: 0.0, not_told/side_known: 0.8, not_told/side_wrong: 0.1, not_told/new_track: 0.98}
  turning/turn_90_generic:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.95, told/on_target: 0.95, told/side_known: 0.92, told/side_wrong: 0.02, told/new_track: 0.05,
      not_told/id_held: 0.09, not_told/on_target: 0.0, not_told/side_known: 0.37, not_told/side_wrong: 0.1, not_told/new_track: 0.97}
  turning/turn_90_in_silence:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.98, told/on_target: 0.99, told/side_known: 1.0, told/side_wrong: 0.0, told/new_track: 0.03,
      not_told/id_held: 0.08, not_told/on_target: 0.0, not_told/side_known: 0.98, not_told/side_wrong: 0.0, not_told/new_track: 0.89}
  turning/turn_90_loud_servo:
    method: {split: test, size: 100, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {told/id_held: 0.99, told/on_target: 1.0, told/side_known: 0.98, told/side_wrong: 0.0, told/new_track: 0.09,
      not_told/id_held: 0.09, not_told/on_target: 0.0, not_told/side_known: 0.79, not_told/side_wrong: 0.09, not_told/new_track: 0.99}
