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
  distances/aachen_stairway_calibrated:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.9984, exact: 0.6754, constant_exact: 0.3608, within_one: 0.977, constant_within_one: 1.0,
      confidence: 0.6293, median_factor: 1.1883, constant_factor: 1.5, bias_factor: 1.0494}
  distances/simulated:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.9534, exact: 0.4709, constant_exact: 0.3071, within_one: 0.8705, constant_within_one: 0.6789,
      confidence: 0.4336, median_factor: 1.3729, constant_factor: 1.7546, bias_factor: 0.9399}
  distances/simulated_calibrated:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.9879, exact: 0.5909, constant_exact: 0.2985, within_one: 0.9443, constant_within_one: 0.6644,
      confidence: 0.6311, median_factor: 1.1811, constant_factor: 1.7546, bias_factor: 0.9858}
  distances/surrey_c:
    method: {split: test, size: 120, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {given: 0.9924, exact: 0.008, constant_exact: 1.0, within_one: 0.9643, constant_within_one: 1.0, confidence: 0.483,
      median_factor: 1.5217, constant_factor: 1.0, bias_factor: 0.6572}
  driving/driving:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {given: 0.825, median_error_m: 0.4456, median_of_given_m: 0.3819, constant_error_m: 0.5961, within_ellipse: 1.0,
      id_held: 0.975, side_settled: 0.975, confidently_wrong: 0.025}
  driving/driving_array:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {given: 0.975, median_error_m: 0.1651, median_of_given_m: 0.1581, constant_error_m: 0.5961, within_ellipse: 1.0,
      id_held: 1.0, side_settled: 1.0, confidently_wrong: 0.0}
  driving/driving_sideways:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {given: 0.0, median_error_m: .inf, median_of_given_m: .nan, constant_error_m: 0.5961, within_ellipse: .nan,
      id_held: 1.0, side_settled: 0.225, confidently_wrong: 0.0}
  driving/only_turning:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {given: 0.0, median_error_m: .inf, median_of_given_m: .nan, constant_error_m: 0.6086, within_ellipse: .nan,
      id_held: 0.975, side_settled: 0.925, confidently_wrong: 0.0}
  driving/walker:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {given: 0.225, median_error_m: .inf, median_of_given_m: 1.2719, constant_error_m: 1.521, within_ellipse: 0.0,
      id_held: 1.0, side_settled: 0.725, confidently_wrong: 0.275}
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
  prompts/room_1:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {all_sources/f1: 0.6191, all_sources/f1_5_deg: 0.6028, all_sources/error_deg: 1.3604, all_sources/mota: -0.2286,
      all_sources/mota_5_deg: -0.2828, all_sources/ospa_t: 5.6638, all_sources/false_target: .nan, all_sources/scenes: 40.0,
      loudest_source/f1: 0.5261, loudest_source/f1_5_deg: 0.5113, loudest_source/error_deg: 1.2085, loudest_source/mota: -0.0896,
      loudest_source/mota_5_deg: -0.1249, loudest_source/ospa_t: 5.4872, loudest_source/false_target: .nan, loudest_source/scenes: 40.0,
      open_vocabulary/text/f1: 0.8328, open_vocabulary/text/f1_5_deg: 0.8239, open_vocabulary/text/error_deg: 1.3603,
      open_vocabulary/text/mota: 0.7054, open_vocabulary/text/mota_5_deg: 0.6897, open_vocabulary/text/ospa_t: 3.5582,
      open_vocabulary/text/false_target: .nan, open_vocabulary/text/scenes: 40.0, open_vocabulary/wrong/f1: 0.0659,
      open_vocabulary/wrong/f1_5_deg: 0.0659, open_vocabulary/wrong/error_deg: 0.1503, open_vocabulary/wrong/mota: -0.0024,
      open_vocabulary/wrong/mota_5_deg: -0.0024, open_vocabulary/wrong/ospa_t: 9.6529, open_vocabulary/wrong/false_target: .nan,
      open_vocabulary/wrong/scenes: 40.0, selecttsl/text/f1: 0.7518, selecttsl/text/f1_5_deg: 0.7326, selecttsl/text/error_deg: 1.0026,
      selecttsl/text/mota: 0.5742, selecttsl/text/mota_5_deg: 0.5412, selecttsl/text/ospa_t: 4.0222, selecttsl/text/false_target: .nan,
      selecttsl/text/scenes: 40.0, selecttsl/wrong/f1: 0.1129, selecttsl/wrong/f1_5_deg: 0.1129, selecttsl/wrong/error_deg: 0.5382,
      selecttsl/wrong/mota: -0.0495, selecttsl/wrong/mota_5_deg: -0.0495, selecttsl/wrong/ospa_t: 9.2722, selecttsl/wrong/false_target: .nan,
      selecttsl/wrong/scenes: 40.0}
  recordings/esp32:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.6837, extra: 0.0, error_deg: 3.6374, gcc_phat_found: 1.0, with_talker: 3.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/kinect:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 1.0, extra: 0.0, error_deg: 2.2618, gcc_phat_found: 1.0, with_talker: 6.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/respeaker:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.7971, extra: 0.5785, error_deg: 6.5605, gcc_phat_found: 0.7826, with_talker: 18.0, without_talker: 42.0,
      false_speakers: 1.0}
  recordings/respeaker_usb:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.9249, extra: 0.0083, error_deg: 4.9196, gcc_phat_found: .nan, with_talker: 18.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/ring:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.9936, extra: 0.2101, error_deg: 4.2405, gcc_phat_found: 0.58, with_talker: 28.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/walker:
    method: {split: null, size: 1, unit: null, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.9503, extra: 0.0734, error_deg: 3.5449, gcc_phat_found: 0.9375, with_talker: 72.0, without_talker: 0.0,
      false_speakers: 0.0}
  talkers/crowd:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {folded_f1: 0.2923, folded_recall: 0.9829, folded_error_deg: 2.2972}
  talkers/hurrying_head:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {one_id: 0.1, second_speaker: 0.3546, folded_f1: 0.2752}
  talkers/hurrying_pair:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {one_id: 0.15, second_speaker: 0.31, folded_f1: 0.3134}
  talkers/hurrying_square:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {one_id: 0.1, second_speaker: 0.2746, folded_f1: 0.2087}
  talkers/measured_pair:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {folded_f1: 0.5468, folded_recall: 0.5589, folded_error_deg: 3.3269}
  talkers/overhead:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {found: 0.275}
  talkers/word:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {in_time: 1.0, found: 1.0}
  talkers/word_without_bass:
    method: {split: test, size: 40, unit: scenes, processor: AMD EPYC, code: 256a3b8e445b}
    figures: {in_time: 0.775, found: 0.825}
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
  voices/one:
    method: {split: test, size: 30, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {ours/si_sdr_db: 14.656, ours/stoi: 0.9528, ours/word_error_rate: 0.1096, better_ear/si_sdr_db: 13.1936,
      better_ear/stoi: 0.9523, better_ear/word_error_rate: 0.1517, AuxIVA/si_sdr_db: 7.4627, AuxIVA/stoi: 0.8724,
      AuxIVA/word_error_rate: 0.2163, ideal_mask/si_sdr_db: 16.0374, ideal_mask/stoi: 0.9774, ideal_mask/word_error_rate: 0.0927}
  voices/two:
    method: {split: test, size: 30, unit: scenes, processor: AMD EPYC, code: f05b4f0cbba9}
    figures: {ours/si_sdr_db: 9.8316, ours/stoi: 0.8904, ours/word_error_rate: 0.1748, better_ear/si_sdr_db: 1.5064,
      better_ear/stoi: 0.7462, better_ear/word_error_rate: 0.5867, AuxIVA/si_sdr_db: 6.0319, AuxIVA/stoi: 0.8364,
      AuxIVA/word_error_rate: 0.2249, ideal_mask/si_sdr_db: 11.6326, ideal_mask/stoi: 0.9556, ideal_mask/word_error_rate: 0.0556}
