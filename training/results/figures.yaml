# Written by `biear-benchmark all`. docs/results.md explains the figures.
version: 1
cases:
  accuracy/8cm_on_20cm:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.1842, folded_recall: 0.1479, folded_error_deg: 5.3193, id_switches: 0.0, onset_ms: .inf,
      warned: 0.6667}
  accuracy/anechoic:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9861, error_deg: 0.475, wrong_side: 0.0059, flagged: 0.0146, folded_f1: 0.9908, folded_recall: 0.9828,
      folded_error_deg: 0.4596, id_switches: 7.0, onset_ms: 200.0, warned: 0.0167, SRP/f1: 0.3983, SRP/folded_f1: 0.6693,
      NormMUSIC/f1: 0.331, NormMUSIC/folded_f1: 0.5938, Steered/f1: 0.5713, Steered/folded_f1: 0.6289}
  accuracy/by_a_wall:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.9397, folded_recall: 0.9501, folded_error_deg: 2.831, id_switches: 0.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.6962, SRP/folded_f1: 0.6962, NormMUSIC/f1: 0.6229, NormMUSIC/folded_f1: 0.6229, Steered/f1: 0.686,
      Steered/folded_f1: 0.686}
  accuracy/calibrated_head:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9136, error_deg: 1.2996, wrong_side: 0.0491, flagged: 0.0273, folded_f1: 0.9559, folded_recall: 0.933,
      folded_error_deg: 1.3441, id_switches: 8.0, onset_ms: 200.0, warned: 0.0}
  accuracy/crowd:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.8798, folded_recall: 0.8157, folded_error_deg: 1.6838, id_switches: 0.0, onset_ms: 600.0,
      warned: 0.0167}
  accuracy/generic_head:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.7382, error_deg: 3.1985, wrong_side: 0.0286, flagged: 0.4689, folded_f1: 0.9115, folded_recall: 0.8854,
      folded_error_deg: 3.2881, id_switches: 11.0, onset_ms: 200.0, warned: 0.0}
  accuracy/generic_on_8cm:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.1828, folded_recall: 0.1793, folded_error_deg: 6.5514, id_switches: 4.0, onset_ms: .inf,
      warned: 0.95}
  accuracy/hiss_and_hum:
    method: {split: test, size: 30, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {with_speaker: 0.0}
  accuracy/machines:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {with_speaker: 0.0094}
  accuracy/more_voices:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 1.0, folded_recall: 1.0, folded_error_deg: 0.9156, id_switches: 0.0, onset_ms: 200.0, warned: 0.0}
  accuracy/no_bass:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.9831, folded_recall: 0.9736, folded_error_deg: 2.2665, id_switches: 0.0, onset_ms: 200.0,
      warned: 0.0}
  accuracy/noisy_room:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.972, error_deg: 1.337, wrong_side: 0.0152, flagged: 0.5028, folded_f1: 0.9881, folded_recall: 0.9823,
      folded_error_deg: 1.3562, id_switches: 1.0, onset_ms: 200.0, warned: 0.0333, SRP/f1: 0.8571, SRP/folded_f1: 0.8571,
      NormMUSIC/f1: 0.8109, NormMUSIC/folded_f1: 0.8109, Steered/f1: 0.7781, Steered/folded_f1: 0.7781}
  accuracy/other_sounds:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {with_speaker: 0.0447}
  accuracy/own_head:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9468, error_deg: 0.9044, wrong_side: 0.0166, flagged: 0.0131, folded_f1: 0.9643, folded_recall: 0.9516,
      folded_error_deg: 0.9551, id_switches: 6.0, onset_ms: 200.0, warned: 0.0, SRP/f1: 0.287, SRP/folded_f1: 0.6329,
      NormMUSIC/f1: 0.2797, NormMUSIC/folded_f1: 0.5976, Steered/f1: 0.6189, Steered/folded_f1: 0.6723}
  accuracy/pair_20cm:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.9801, folded_recall: 0.9692, folded_error_deg: 0.7431, id_switches: 4.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.5033, SRP/folded_f1: 0.9397, NormMUSIC/f1: 0.4828, NormMUSIC/folded_f1: 0.8909, Steered/f1: 0.4981,
      Steered/folded_f1: 0.9352}
  accuracy/pair_8cm:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.9754, folded_recall: 0.9581, folded_error_deg: 1.5643, id_switches: 4.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.4252, SRP/folded_f1: 0.8247, NormMUSIC/f1: 0.4153, NormMUSIC/folded_f1: 0.7686, Steered/f1: 0.4042,
      Steered/folded_f1: 0.791}
  accuracy/room:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9831, error_deg: 1.3076, wrong_side: 0.0072, flagged: 0.3988, folded_f1: 0.9908, folded_recall: 0.9858,
      folded_error_deg: 1.3274, id_switches: 3.0, onset_ms: 200.0, warned: 0.0, SRP/f1: 0.9165, SRP/folded_f1: 0.9165,
      NormMUSIC/f1: 0.8191, NormMUSIC/folded_f1: 0.8191, Steered/f1: 0.8429, Steered/folded_f1: 0.8429}
  accuracy/room_1_2:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9744, error_deg: 1.2833, wrong_side: 0.0218, flagged: 0.3981, folded_f1: 0.9971, folded_recall: 0.9948,
      folded_error_deg: 1.3489, id_switches: 1.0, onset_ms: 200.0, warned: 0.0}
  accuracy/shoebox:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.9794, folded_recall: 0.9778, folded_error_deg: 2.4554, id_switches: 0.0, onset_ms: 200.0,
      warned: 0.0, SRP/f1: 0.7104, SRP/folded_f1: 0.7104, NormMUSIC/f1: 0.6588, NormMUSIC/folded_f1: 0.6588, Steered/f1: 0.7082,
      Steered/folded_f1: 0.7082}
  accuracy/tones:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {with_speaker: 0.0}
  accuracy/turned_head:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9268, error_deg: 1.908, wrong_side: 0.0317, flagged: 0.0262, folded_f1: 0.9524, folded_recall: 0.9298,
      folded_error_deg: 1.8784, id_switches: 8.0, onset_ms: 200.0, warned: 0.0}
  accuracy/turned_head_speech:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.8715, error_deg: 1.9638, wrong_side: 0.0899, flagged: 0.0382, folded_f1: 0.9547, folded_recall: 0.9301,
      folded_error_deg: 1.9253, id_switches: 12.0, onset_ms: 200.0, warned: 0.0167}
  accuracy/turns:
    method: {split: test, size: 6, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.8504, error_deg: 0.8236, wrong_side: 0.0858, flagged: 0.029, folded_f1: 0.9706, folded_recall: 1.0,
      folded_error_deg: 0.8843, id_switches: 0.0, onset_ms: 100.0, warned: 0.0}
  accuracy/unbalanced_head:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.8777, error_deg: 1.0795, wrong_side: 0.0807, flagged: 0.0227, folded_f1: 0.9587, folded_recall: 0.9392,
      folded_error_deg: 1.1915, id_switches: 8.0, onset_ms: 200.0, warned: 0.0}
  accuracy/unbalanced_room:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9613, error_deg: 1.2885, wrong_side: 0.0302, flagged: 0.5768, folded_f1: 0.9924, folded_recall: 0.989,
      folded_error_deg: 1.2937, id_switches: 3.0, onset_ms: 200.0, warned: 0.0}
  accuracy/vacuum_cleaner:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {folded_f1: 0.8565, folded_recall: 0.8483, folded_error_deg: 2.1123, id_switches: 5.0, onset_ms: 300.0,
      warned: 0.0333}
  accuracy/walking:
    method: {split: test, size: 12, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {f1: 0.9901, error_deg: 1.1466, wrong_side: 0.0021, flagged: 0.0232, folded_f1: 0.9923, folded_recall: 0.9934,
      folded_error_deg: 1.1312, id_switches: 1.0, onset_ms: 200.0, warned: 0.0}
  alarms/measured_arrays:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 0.0, warned: 1.0}
  alarms/measured_heads:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 1.0, warned: 5.0}
  alarms/measured_pairs:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 0.0, warned: 5.0}
  alarms/measured_rooms:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/real_devices:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 30.0, blanked: 0.0, warned: 0.0}
  alarms/real_pairs:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 187.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_arrays:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_halls:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 0.0, warned: 0.0}
  alarms/simulated_heads:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {takes: 300.0, blanked: 1.0, warned: 0.0}
  arrays/cost:
    method: {split: test, size: 6, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {four_times_a_pair: 1.7917, four_percent: 10.3325, six_times_a_pair: 1.9927, six_percent: 11.1561}
  arrays/elevation:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {within_15: 0.9964, median_error_deg: 2.0583, f1: 0.9975, azimuth_error_deg: 1.4442}
  arrays/line:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {f1: 0.9145, precision: 0.9268, recall: 0.9026, error_deg: 2.5227, warned: 0.0}
  arrays/one_dead:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {f1: 0.9463, precision: 0.9567, recall: 0.9361, error_deg: 2.1923, warned: 1.0}
  arrays/recordings:
    method: {split: test, size: 1, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {respeaker_warned: 0.0, respeaker_false_speakers: 0.0, respeaker_found: 0.913, respeaker_extra: 0.25,
      kinect_warned: 0.0, kinect_found: 1.0, kinect_extra: 0.0, ring_warned: 0.0, ring_found: 1.0, ring_extra: 0.2958,
      respeaker_usb_warned: 0.0, respeaker_usb_found: 0.991, respeaker_usb_extra: 0.0228, walker_warned: 0.0, walker_found: 0.9904,
      walker_extra: 0.0}
  arrays/ring:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {f1: 0.9874, precision: 0.9929, recall: 0.982, error_deg: 1.2958, warned: 0.0}
  arrays/separation_ring:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {array_db: 5.353, pair_db: 3.5324, microphone_db: -0.6859}
  arrays/separation_square:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {array_db: 5.0416, pair_db: 3.6319, microphone_db: -0.9296}
  arrays/square:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {f1: 0.9707, precision: 0.9796, recall: 0.962, error_deg: 1.6088, warned: 0.0}
  arrays/square_peers:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {SRP/f1: 0.5265, SRP/folded_f1: 0.5643, NormMUSIC/f1: 0.6403, NormMUSIC/folded_f1: 0.6678}
  cost/array:
    method: {split: test, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 8.7663, peak_mb: 180.1953, beside_percent: 12.5763, ratio: 0.697, stage_percent/intake: 0.1886,
      stage_percent/echo: 0.0466, stage_percent/monitor: 0.8626, stage_percent/directions: 6.087, stage_percent/tracking: 0.5895,
      stage_percent/describer: 0.2303, stage_percent/distances: 0.5031, stage_percent/separation: 0.0362, stage_percent/people: 0.0,
      stage_percent/prompts: 0.0287}
  cost/conversation:
    method: {split: test, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 17.5815, peak_mb: 303.3984, beside_percent: 21.3422, ratio: 0.8238, stage_percent/intake: 0.1948,
      stage_percent/echo: 2.6484, stage_percent/monitor: 0.6649, stage_percent/directions: 5.9452, stage_percent/tracking: 0.5031,
      stage_percent/describer: 0.2723, stage_percent/distances: 0.4526, stage_percent/separation: 4.5763, stage_percent/people: 1.0494,
      stage_percent/prompts: 0.987}
  cost/pair:
    method: {split: test, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 5.1942, peak_mb: 152.3633, beside_percent: 6.7166, ratio: 0.7733, stage_percent/intake: 0.1827,
      stage_percent/echo: 0.014, stage_percent/monitor: 0.5583, stage_percent/directions: 2.7266, stage_percent/tracking: 0.6469,
      stage_percent/describer: 0.2462, stage_percent/distances: 0.5603, stage_percent/separation: 0.036, stage_percent/people: 0.0,
      stage_percent/prompts: 0.0287}
  cost/utterances:
    method: {split: test, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 15.6053, peak_mb: 210.3242, beside_percent: 22.3179, ratio: 0.6992, stage_percent/intake: 0.1967,
      stage_percent/echo: 0.0436, stage_percent/monitor: 0.9778, stage_percent/directions: 6.8765, stage_percent/tracking: 0.6502,
      stage_percent/describer: 0.2628, stage_percent/distances: 0.5672, stage_percent/separation: 5.7706, stage_percent/people: 0.0,
      stage_percent/prompts: 0.0324}
  distances/aachen_stairway:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0512, exact: 1.0, constant_exact: 1.0, within_one: 1.0, constant_within_one: 1.0, confidence: 0.3998,
      within_two_spreads: 1.0, median_factor: 1.2153, constant_factor: 1.5, bias_factor: 1.2153, rooms_covered: 1.0}
  distances/aachen_stairway_calibrated:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.9628, exact: 0.7246, constant_exact: 0.355, within_one: 0.9989, constant_within_one: 1.0,
      confidence: 0.6767, within_two_spreads: 0.964, median_factor: 1.1576, constant_factor: 1.5, bias_factor: 1.0311,
      rooms_covered: 0.9}
  distances/aachen_stairway_taught:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.9715, exact: 0.7185, constant_exact: 0.358, within_one: 0.9989, constant_within_one: 1.0,
      confidence: 0.6756, within_two_spreads: 0.9652, median_factor: 1.1572, constant_factor: 1.5, bias_factor: 1.0189,
      rooms_covered: 0.85}
  distances/array:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0148, exact: 0.6471, constant_exact: 0.6471, within_one: 0.8471, constant_within_one: 1.0,
      confidence: 0.3883, within_two_spreads: 1.0, median_factor: 1.2114, constant_factor: 1.4942, bias_factor: 1.0864,
      rooms_covered: 1.0}
  distances/array_height:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.7984, exact: 0.5626, constant_exact: 0.4572, within_one: 0.943, constant_within_one: 0.9014,
      confidence: 0.5334, within_two_spreads: 0.9867, median_factor: 1.2153, constant_factor: 1.4942, bias_factor: 0.9107,
      rooms_covered: 0.95}
  distances/office:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0716, exact: 0.1425, constant_exact: 0.924, within_one: 1.0, constant_within_one: 1.0, confidence: 0.3997,
      within_two_spreads: 1.0, median_factor: 2.6494, constant_factor: 1.3728, bias_factor: 2.6494, rooms_covered: 1.0}
  distances/respeaker:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0124, exact: 0.0, constant_exact: 1.0, within_one: 0.0, constant_within_one: 1.0, confidence: 0.6656,
      within_two_spreads: 1.0, median_factor: 2.7294, constant_factor: 1.0, bias_factor: 0.3664}
  distances/simulated:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.1814, exact: 0.518, constant_exact: 0.4782, within_one: 0.9829, constant_within_one: 0.9829,
      confidence: 0.3997, within_two_spreads: 1.0, median_factor: 1.2829, constant_factor: 1.5656, bias_factor: 1.137,
      rooms_covered: 1.0}
  distances/simulated_calibrated:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.9141, exact: 0.5542, constant_exact: 0.411, within_one: 0.9305, constant_within_one: 0.856,
      confidence: 0.623, within_two_spreads: 0.904, median_factor: 1.1963, constant_factor: 1.5656, bias_factor: 0.9993,
      rooms_covered: 0.55}
  distances/simulated_taught:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.9145, exact: 0.5339, constant_exact: 0.4125, within_one: 0.9287, constant_within_one: 0.8628,
      confidence: 0.6246, within_two_spreads: 0.9057, median_factor: 1.2117, constant_factor: 1.5656, bias_factor: 1.013,
      rooms_covered: 0.6}
  distances/surrey_c:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.3683, exact: 0.0, constant_exact: 1.0, within_one: 1.0, constant_within_one: 1.0, confidence: 0.4062,
      within_two_spreads: 1.0, median_factor: 1.2652, constant_factor: 1.0, bias_factor: 0.7904, rooms_covered: 1.0}
  distances/walker:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0343, exact: 0.88, constant_exact: 1.0, within_one: 1.0, constant_within_one: 1.0, confidence: 0.3909,
      within_two_spreads: 1.0, median_factor: 1.2702, constant_factor: 1.05, bias_factor: 1.2702}
  driving/after_a_stop_array:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.925, median_error_m: 0.8212, median_of_given_m: 0.7948, constant_error_m: 2.4, within_ellipse: 1.0,
      id_held: 1.0, side_settled: 1.0, confidently_wrong: 0.0093, wrong_of_given: 0.0111}
  driving/after_a_stop_pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.175, median_error_m: .inf, median_of_given_m: 1.7509, constant_error_m: 2.4, within_ellipse: 1.0,
      id_held: 1.0, side_settled: 0.975, confidently_wrong: 0.0162, wrong_of_given: 0.0297}
  driving/driving:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.875, median_error_m: 0.4163, median_of_given_m: 0.3785, constant_error_m: 0.5961, within_ellipse: 1.0,
      id_held: 1.0, side_settled: 0.875, confidently_wrong: 0.0028, wrong_of_given: 0.0082}
  driving/driving_array:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 1.0, median_error_m: 0.1718, median_of_given_m: 0.1718, constant_error_m: 0.5961, within_ellipse: 1.0,
      id_held: 1.0, side_settled: 1.0, confidently_wrong: 0.0, wrong_of_given: 0.0}
  driving/driving_sideways:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0, median_error_m: .inf, median_of_given_m: .nan, constant_error_m: 0.5961, within_ellipse: .nan,
      id_held: 1.0, side_settled: 0.3, confidently_wrong: 0.0, wrong_of_given: .nan}
  driving/in_step_array:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 1.0, median_error_m: 1.8801, median_of_given_m: 1.8801, constant_error_m: 0.6764, within_ellipse: 0.95,
      id_held: 1.0, side_settled: 1.0, confidently_wrong: 0.0191, wrong_of_given: 0.0243}
  driving/in_step_pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.875, median_error_m: 1.8662, median_of_given_m: 1.8496, constant_error_m: 0.6764, within_ellipse: 0.9143,
      id_held: 0.975, side_settled: 0.925, confidently_wrong: 0.0457, wrong_of_given: 0.0887}
  driving/only_turning:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.0, median_error_m: .inf, median_of_given_m: .nan, constant_error_m: 0.6086, within_ellipse: .nan,
      id_held: 1.0, side_settled: 0.975, confidently_wrong: 0.0, wrong_of_given: .nan}
  driving/walker_array:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.325, median_error_m: .inf, median_of_given_m: 2.6607, constant_error_m: 1.388, within_ellipse: 0.8462,
      id_held: 1.0, side_settled: 1.0, confidently_wrong: 0.0346, wrong_of_given: 0.1521}
  driving/walker_pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd07c3c0812a2}
    figures: {given: 0.3, median_error_m: .inf, median_of_given_m: 1.5015, constant_error_m: 1.388, within_ellipse: 0.8333,
      id_held: 1.0, side_settled: 0.65, confidently_wrong: 0.0108, wrong_of_given: 0.0928}
  echo/cost:
    method: {split: test, size: 4, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {stage_load: 0.0653, listener_load: 0.0837}
  echo/pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {found: 0.75, astray: 0.0, false_speaker: 0.0, false_sound: 0.0242, false_interruptions: 0.0, minutes_alone: 5.6533}
  echo/pair_words:
    method: {split: test, size: 12, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {over_word_error_rate: 0.6176, alone_word_error_rate: 0.4265}
  echo/real:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {ours/far_db: 9.2277, ours/near_db: 0.0, Speex/far_db: 2.1597, Speex/near_db: 0.205, AEC3/far_db: 18.9176,
      AEC3/near_db: 0.9079}
  echo/square:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {found: 0.775, astray: 0.025, false_speaker: 0.0, false_sound: 0.0055, false_interruptions: 0.0, minutes_alone: 5.6533}
  echo/square_words:
    method: {split: test, size: 12, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {over_word_error_rate: 0.6838, alone_word_error_rate: 0.4485}
  endurance/conversation:
    method: {split: test, size: 480, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {slowest_update_ms: 171.2956, p99_update_ms: 49.0136, mb_after_an_eighth: 324.8867, mb_at_half_time: 325.293,
      mb_at_the_end: 303.5391, peak_mb: 325.0547}
  events/conversation:
    method: {split: test, size: 5, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {with_prompts: 0.07, without: 0.0564}
  events/everyday:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {minutes: 60.0, false_events: 10.0, an_hour: 10.0}
  events/hidden:
    method: {split: test, size: 80, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {one_right_event: 0.6875, right_in_time: 0.6875, with_a_wrong_event: 0.0125, median_delay_s: 0.6}
  events/household:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {f1: 0.8575, precision: 0.901, recall: 0.8179, right_from_0.5: 0.7169, right_from_0.7: 0.835, right_from_0.85: 0.9913,
      right_from_0.95: 0.9968}
  events/man_or_woman:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {both_set: 0.9, each_alone: 0.9}
  events/over_talker:
    method: {split: test, size: 80, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd0d6db99038d}
    figures: {one_right_event: 0.7, right_in_time: 0.7, with_a_wrong_event: 0.0, median_delay_s: 0.8}
  events/taught_bell:
    method: {split: test, size: 30, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 1.0, over_talker: 1.0, others: 0.0433, rings_refused: 0.0222}
  events/unfitted:
    method: {split: test, size: 120, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {f1: 0.7833, precision: 0.7704, recall: 0.7966, right_from_0.5: 0.5695, right_from_0.7: 0.8308, right_from_0.85: 0.9003,
      right_from_0.95: 0.9836}
  faults/25 dB weak:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/all silent:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/copy:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 0.925}
  faults/crosstalk:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.975, pair_8cm: 0.225, real_room: 0.525}
  faults/faint noise:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/inverted:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 1.0}
  faults/late by 1 ms:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 0.65}
  faults/late by 30 ms:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.975, pair_8cm: 1.0, real_room: 0.975}
  faults/loud noise:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/muffled at 1.5 kHz:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.95, pair_8cm: 0.95, real_room: 0.975}
  faults/muffled at 3 kHz:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.95, pair_8cm: 0.575, real_room: 0.975}
  faults/muffled at 600 Hz:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.95, pair_8cm: 0.95, real_room: 0.725}
  faults/noise suppression:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/silent:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  faults/swapped:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 0.85}
  faults/wrapping:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7efc61d9189f}
    figures: {square: 1.0, pair_8cm: 1.0, real_room: 1.0}
  gaps/faulty_driver:
    method: {split: null, size: 20, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {topics: 17.0, faults: 324.0, updates: 10034.0, updates_unanswered: 0.0, failures: 0.0, dropped_seconds: 16.56,
      utterances: 429.0, updates_too_soon: 0.0, utterances_overlapping: 0.0, worst_utterance_stamps_ms: 70.0, peak_mb: 219.7969}
  node/open_vocabulary:
    method: {split: null, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 31.0125, bare_subscriber_percent: 8.1768, median_latency_ms: 25.6825, p99_latency_ms: 44.4275,
      first_update_s: 3.7695, mb_after_a_tenth: 421.1523, mb_at_the_end: 421.9492, peak_mb: 421.9492, worst_stamp_error_ms: 0.0,
      updates_unanswered: 0.0}
  node/plain:
    method: {split: null, size: 2, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 10.677, bare_subscriber_percent: 6.2136, median_latency_ms: 8.5791, p99_latency_ms: 23.8578,
      first_update_s: 1.463, mb_after_a_tenth: 194.8164, mb_at_the_end: 195.5547, peak_mb: 206.2773, worst_stamp_error_ms: 0.0,
      updates_unanswered: 0.0}
  people/cost:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cb922912661ef}
    figures: {separating_load: 0.0347, people_load: 0.0095}
  people/enrolled_room:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {right: 0.6875, wrong: 0.0, strangers_named: 0.0625}
  people/enrolled_square:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {right: 0.5781, wrong: 0.0156, strangers_named: 0.0938}
  people/in_line_room:
    method: {split: test, size: 24, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {right: 0.7645}
  people/in_line_square:
    method: {split: test, size: 24, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {right: 0.6627}
  people/joined_room:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {precision: 0.9742, recall: 0.7854}
  people/joined_square:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {precision: 0.7942, recall: 0.5708}
  prompts/paper:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {all_sources/f1: 0.4768, all_sources/f1_5_deg: 0.4143, all_sources/error_deg: 2.2935, all_sources/mota: -0.8218,
      all_sources/mota_5_deg: -1.0591, all_sources/ospa_t: 7.1425, all_sources/false_target: 1.0, all_sources/scenes: 40.0,
      loudest_source/f1: 0.3894, loudest_source/f1_5_deg: 0.3547, loudest_source/error_deg: 1.997, loudest_source/mota: -0.4236,
      loudest_source/mota_5_deg: -0.5172, loudest_source/ospa_t: 7.2131, loudest_source/false_target: 1.0, loudest_source/scenes: 40.0,
      open_vocabulary/paraphrase_below_0.5/f1: 0.0, open_vocabulary/paraphrase_below_0.5/f1_5_deg: 0.0, open_vocabulary/paraphrase_below_0.5/error_deg: .nan,
      open_vocabulary/paraphrase_below_0.5/mota: 0.0, open_vocabulary/paraphrase_below_0.5/mota_5_deg: 0.0, open_vocabulary/paraphrase_below_0.5/ospa_t: 10.0,
      open_vocabulary/paraphrase_below_0.5/false_target: .nan, open_vocabulary/paraphrase_below_0.5/scenes: 3.0,
      open_vocabulary/paraphrase_from_0.5/f1: 0.1818, open_vocabulary/paraphrase_from_0.5/f1_5_deg: 0.0769, open_vocabulary/paraphrase_from_0.5/error_deg: 4.4136,
      open_vocabulary/paraphrase_from_0.5/mota: -0.05, open_vocabulary/paraphrase_from_0.5/mota_5_deg: -0.2, open_vocabulary/paraphrase_from_0.5/ospa_t: 7.8612,
      open_vocabulary/paraphrase_from_0.5/false_target: .nan, open_vocabulary/paraphrase_from_0.5/scenes: 4.0, open_vocabulary/paraphrase_from_0.7/f1: 0.6651,
      open_vocabulary/paraphrase_from_0.7/f1_5_deg: 0.6189, open_vocabulary/paraphrase_from_0.7/error_deg: 1.8391,
      open_vocabulary/paraphrase_from_0.7/mota: 0.4483, open_vocabulary/paraphrase_from_0.7/mota_5_deg: 0.3682,
      open_vocabulary/paraphrase_from_0.7/ospa_t: 5.2062, open_vocabulary/paraphrase_from_0.7/false_target: 0.1667,
      open_vocabulary/paraphrase_from_0.7/scenes: 21.0, open_vocabulary/paraphrase_from_0.85/f1: 0.7104, open_vocabulary/paraphrase_from_0.85/f1_5_deg: 0.5821,
      open_vocabulary/paraphrase_from_0.85/error_deg: 2.5018, open_vocabulary/paraphrase_from_0.85/mota: 0.4473,
      open_vocabulary/paraphrase_from_0.85/mota_5_deg: 0.2023, open_vocabulary/paraphrase_from_0.85/ospa_t: 5.3669,
      open_vocabulary/paraphrase_from_0.85/false_target: 0.0, open_vocabulary/paraphrase_from_0.85/scenes: 12.0,
      open_vocabulary/text/f1: 0.6701, open_vocabulary/text/f1_5_deg: 0.5942, open_vocabulary/text/error_deg: 2.1925,
      open_vocabulary/text/mota: 0.4187, open_vocabulary/text/mota_5_deg: 0.2824, open_vocabulary/text/ospa_t: 5.3472,
      open_vocabulary/text/false_target: 0.125, open_vocabulary/text/scenes: 40.0, open_vocabulary/wrong/f1: 0.0119,
      open_vocabulary/wrong/f1_5_deg: 0.003, open_vocabulary/wrong/error_deg: 6.1123, open_vocabulary/wrong/mota: -0.0878,
      open_vocabulary/wrong/mota_5_deg: -0.0977, open_vocabulary/wrong/ospa_t: 9.9124, open_vocabulary/wrong/false_target: 0.25,
      open_vocabulary/wrong/scenes: 40.0, selecttsl/paraphrase_below_0.5/f1: 0.0, selecttsl/paraphrase_below_0.5/f1_5_deg: 0.0,
      selecttsl/paraphrase_below_0.5/error_deg: .nan, selecttsl/paraphrase_below_0.5/mota: 0.0, selecttsl/paraphrase_below_0.5/mota_5_deg: -0.0606,
      selecttsl/paraphrase_below_0.5/ospa_t: 8.6623, selecttsl/paraphrase_below_0.5/false_target: .nan, selecttsl/paraphrase_below_0.5/scenes: 3.0,
      selecttsl/paraphrase_from_0.5/f1: 0.3038, selecttsl/paraphrase_from_0.5/f1_5_deg: 0.3, selecttsl/paraphrase_from_0.5/error_deg: 0.3477,
      selecttsl/paraphrase_from_0.5/mota: 0.0833, selecttsl/paraphrase_from_0.5/mota_5_deg: 0.0667, selecttsl/paraphrase_from_0.5/ospa_t: 6.4451,
      selecttsl/paraphrase_from_0.5/false_target: .nan, selecttsl/paraphrase_from_0.5/scenes: 4.0, selecttsl/paraphrase_from_0.7/f1: 0.7013,
      selecttsl/paraphrase_from_0.7/f1_5_deg: 0.6627, selecttsl/paraphrase_from_0.7/error_deg: 1.6731, selecttsl/paraphrase_from_0.7/mota: 0.4871,
      selecttsl/paraphrase_from_0.7/mota_5_deg: 0.4199, selecttsl/paraphrase_from_0.7/ospa_t: 4.9417, selecttsl/paraphrase_from_0.7/false_target: 0.3333,
      selecttsl/paraphrase_from_0.7/scenes: 21.0, selecttsl/paraphrase_from_0.85/f1: 0.6905, selecttsl/paraphrase_from_0.85/f1_5_deg: 0.53,
      selecttsl/paraphrase_from_0.85/error_deg: 2.8197, selecttsl/paraphrase_from_0.85/mota: 0.433, selecttsl/paraphrase_from_0.85/mota_5_deg: 0.1311,
      selecttsl/paraphrase_from_0.85/ospa_t: 5.8563, selecttsl/paraphrase_from_0.85/false_target: 0.0, selecttsl/paraphrase_from_0.85/scenes: 12.0,
      selecttsl/text/f1: 0.696, selecttsl/text/f1_5_deg: 0.605, selecttsl/text/error_deg: 2.2592, selecttsl/text/mota: 0.4491,
      selecttsl/text/mota_5_deg: 0.2775, selecttsl/text/ospa_t: 5.3335, selecttsl/text/false_target: 0.375, selecttsl/text/scenes: 40.0,
      selecttsl/wrong/f1: 0.0529, selecttsl/wrong/f1_5_deg: 0.0389, selecttsl/wrong/error_deg: 2.6603, selecttsl/wrong/mota: -0.1182,
      selecttsl/wrong/mota_5_deg: -0.1355, selecttsl/wrong/ospa_t: 9.7378, selecttsl/wrong/false_target: 0.625,
      selecttsl/wrong/scenes: 40.0, selecttsl_alone/paraphrase_below_0.5/f1: 0.2162, selecttsl_alone/paraphrase_below_0.5/f1_5_deg: 0.2162,
      selecttsl_alone/paraphrase_below_0.5/error_deg: 0.7339, selecttsl_alone/paraphrase_below_0.5/mota: 0.1212,
      selecttsl_alone/paraphrase_below_0.5/mota_5_deg: 0.1212, selecttsl_alone/paraphrase_below_0.5/ospa_t: 7.8007,
      selecttsl_alone/paraphrase_below_0.5/false_target: .nan, selecttsl_alone/paraphrase_below_0.5/scenes: 3.0,
      selecttsl_alone/paraphrase_from_0.5/f1: 0.701, selecttsl_alone/paraphrase_from_0.5/f1_5_deg: 0.701, selecttsl_alone/paraphrase_from_0.5/error_deg: 1.0143,
      selecttsl_alone/paraphrase_from_0.5/mota: 0.5167, selecttsl_alone/paraphrase_from_0.5/mota_5_deg: 0.5167,
      selecttsl_alone/paraphrase_from_0.5/ospa_t: 4.1372, selecttsl_alone/paraphrase_from_0.5/false_target: .nan,
      selecttsl_alone/paraphrase_from_0.5/scenes: 4.0, selecttsl_alone/paraphrase_from_0.7/f1: 0.7566, selecttsl_alone/paraphrase_from_0.7/f1_5_deg: 0.7419,
      selecttsl_alone/paraphrase_from_0.7/error_deg: 0.9779, selecttsl_alone/paraphrase_from_0.7/mota: 0.5711, selecttsl_alone/paraphrase_from_0.7/mota_5_deg: 0.5452,
      selecttsl_alone/paraphrase_from_0.7/ospa_t: 3.9499, selecttsl_alone/paraphrase_from_0.7/false_target: 0.3333,
      selecttsl_alone/paraphrase_from_0.7/scenes: 21.0, selecttsl_alone/paraphrase_from_0.85/f1: 0.7382, selecttsl_alone/paraphrase_from_0.85/f1_5_deg: 0.6423,
      selecttsl_alone/paraphrase_from_0.85/error_deg: 2.0743, selecttsl_alone/paraphrase_from_0.85/mota: 0.4929,
      selecttsl_alone/paraphrase_from_0.85/mota_5_deg: 0.302, selecttsl_alone/paraphrase_from_0.85/ospa_t: 4.7393,
      selecttsl_alone/paraphrase_from_0.85/false_target: 0.5, selecttsl_alone/paraphrase_from_0.85/scenes: 12.0,
      selecttsl_alone/text/f1: 0.7553, selecttsl_alone/text/f1_5_deg: 0.7197, selecttsl_alone/text/error_deg: 1.2178,
      selecttsl_alone/text/mota: 0.5468, selecttsl_alone/text/mota_5_deg: 0.4795, selecttsl_alone/text/ospa_t: 4.0829,
      selecttsl_alone/text/false_target: 0.5, selecttsl_alone/text/scenes: 40.0, selecttsl_alone/wrong/f1: 0.0525,
      selecttsl_alone/wrong/f1_5_deg: 0.0525, selecttsl_alone/wrong/error_deg: 1.1813, selecttsl_alone/wrong/mota: -0.1264,
      selecttsl_alone/wrong/mota_5_deg: -0.1264, selecttsl_alone/wrong/ospa_t: 9.6796, selecttsl_alone/wrong/false_target: 0.625,
      selecttsl_alone/wrong/scenes: 40.0}
  prompts/room_1:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {all_sources/f1: 0.619, all_sources/f1_5_deg: 0.5671, all_sources/error_deg: 1.4992, all_sources/mota: -0.2302,
      all_sources/mota_5_deg: -0.4022, all_sources/ospa_t: 5.7452, all_sources/false_target: .nan, all_sources/scenes: 40.0,
      loudest_source/f1: 0.5287, loudest_source/f1_5_deg: 0.4887, loudest_source/error_deg: 1.2381, loudest_source/mota: -0.0786,
      loudest_source/mota_5_deg: -0.1736, loudest_source/ospa_t: 5.4525, loudest_source/false_target: .nan, loudest_source/scenes: 40.0,
      open_vocabulary/text/f1: 0.7963, open_vocabulary/text/f1_5_deg: 0.7376, open_vocabulary/text/error_deg: 1.4507,
      open_vocabulary/text/mota: 0.6559, open_vocabulary/text/mota_5_deg: 0.5562, open_vocabulary/text/ospa_t: 4.0789,
      open_vocabulary/text/false_target: .nan, open_vocabulary/text/scenes: 40.0, open_vocabulary/wrong/f1: 0.1118,
      open_vocabulary/wrong/f1_5_deg: 0.1118, open_vocabulary/wrong/error_deg: 0.5248, open_vocabulary/wrong/mota: 0.0267,
      open_vocabulary/wrong/mota_5_deg: 0.0267, open_vocabulary/wrong/ospa_t: 9.4199, open_vocabulary/wrong/false_target: .nan,
      open_vocabulary/wrong/scenes: 40.0, selecttsl/text/f1: 0.8413, selecttsl/text/f1_5_deg: 0.8123, selecttsl/text/error_deg: 1.1201,
      selecttsl/text/mota: 0.7164, selecttsl/text/mota_5_deg: 0.6646, selecttsl/text/ospa_t: 3.2126, selecttsl/text/false_target: .nan,
      selecttsl/text/scenes: 40.0, selecttsl/wrong/f1: 0.0472, selecttsl/wrong/f1_5_deg: 0.0472, selecttsl/wrong/error_deg: 0.1849,
      selecttsl/wrong/mota: -0.0157, selecttsl/wrong/mota_5_deg: -0.0157, selecttsl/wrong/ospa_t: 9.756, selecttsl/wrong/false_target: .nan,
      selecttsl/wrong/scenes: 40.0}
  prompts/room_2:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {all_sources/f1: 0.4116, all_sources/f1_5_deg: 0.3684, all_sources/error_deg: 1.9394, all_sources/mota: -1.4953,
      all_sources/mota_5_deg: -1.6915, all_sources/ospa_t: 7.5768, all_sources/false_target: .nan, all_sources/scenes: 40.0,
      loudest_source/f1: 0.2912, loudest_source/f1_5_deg: 0.2775, loudest_source/error_deg: 1.2948, loudest_source/mota: -0.7097,
      loudest_source/mota_5_deg: -0.7468, loudest_source/ospa_t: 7.5558, loudest_source/false_target: .nan, loudest_source/scenes: 40.0,
      open_vocabulary/text/f1: 0.6395, open_vocabulary/text/f1_5_deg: 0.61, open_vocabulary/text/error_deg: 1.4529,
      open_vocabulary/text/mota: 0.4185, open_vocabulary/text/mota_5_deg: 0.3687, open_vocabulary/text/ospa_t: 5.476,
      open_vocabulary/text/false_target: .nan, open_vocabulary/text/scenes: 40.0, selecttsl/text/f1: 0.6753, selecttsl/text/f1_5_deg: 0.6583,
      selecttsl/text/error_deg: 1.294, selecttsl/text/mota: 0.4668, selecttsl/text/mota_5_deg: 0.4367, selecttsl/text/ospa_t: 5.1576,
      selecttsl/text/false_target: .nan, selecttsl/text/scenes: 40.0}
  prompts/room_absent:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {all_sources/f1: 0.0, all_sources/f1_5_deg: 0.0, all_sources/error_deg: .nan, all_sources/mota: .nan,
      all_sources/mota_5_deg: .nan, all_sources/ospa_t: 10.0, all_sources/false_target: 1.0, all_sources/scenes: 40.0,
      loudest_source/f1: 0.0, loudest_source/f1_5_deg: 0.0, loudest_source/error_deg: .nan, loudest_source/mota: .nan,
      loudest_source/mota_5_deg: .nan, loudest_source/ospa_t: 10.0, loudest_source/false_target: 1.0, loudest_source/scenes: 40.0,
      open_vocabulary/text/f1: 0.0, open_vocabulary/text/f1_5_deg: 0.0, open_vocabulary/text/error_deg: .nan, open_vocabulary/text/mota: .nan,
      open_vocabulary/text/mota_5_deg: .nan, open_vocabulary/text/ospa_t: 10.0, open_vocabulary/text/false_target: 0.175,
      open_vocabulary/text/scenes: 40.0, selecttsl/text/f1: 0.0, selecttsl/text/f1_5_deg: 0.0, selecttsl/text/error_deg: .nan,
      selecttsl/text/mota: .nan, selecttsl/text/mota_5_deg: .nan, selecttsl/text/ospa_t: 10.0, selecttsl/text/false_target: 0.25,
      selecttsl/text/scenes: 40.0}
  reception/lively_pair:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {marked: 0.0597}
  reception/lively_room:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {marked: 0.0226}
  reception/lively_square:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {marked: 0.0364}
  reception/long_talk:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {marked: 0.0, followed: 1.0}
  reception/television_pair:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {carried: 0.9432, on_programme: 0.0011, visitors_marked: 0.013, programme_marked: 0.9474, utterance_errors: 0.5197,
      focus_errors: 0.5155, wrong_track: 0.0248}
  reception/television_room:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {carried: 0.9915, on_programme: 0.0046, visitors_marked: 0.0, programme_marked: 0.925, utterance_errors: 0.2293,
      focus_errors: 0.214, wrong_track: 0.0}
  reception/television_square:
    method: {split: test, size: 8, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {carried: 0.9791, on_programme: 0.0012, visitors_marked: 0.0, programme_marked: 0.9211, utterance_errors: 0.3922,
      focus_errors: 0.3922, wrong_track: 0.0022}
  recordings/esp32:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 0.9592, extra: 0.0, error_deg: 3.6303, gcc_phat_found: 1.0, with_talker: 3.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/kinect:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 1.0, extra: 0.0, error_deg: 2.6147, gcc_phat_found: 1.0, with_talker: 6.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/respeaker:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 0.9638, extra: 0.5552, error_deg: 5.6216, gcc_phat_found: 0.7826, with_talker: 18.0, without_talker: 42.0,
      false_speakers: 1.0}
  recordings/respeaker_usb:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 0.9322, extra: 0.0373, error_deg: 4.6734, gcc_phat_found: .nan, with_talker: 18.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/ring:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 1.0, extra: 0.2045, error_deg: 3.9613, gcc_phat_found: 0.58, with_talker: 28.0, without_talker: 0.0,
      false_speakers: 0.0}
  recordings/walker:
    method: {split: null, size: 1, unit: null, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 0.9151, extra: 0.0879, error_deg: 4.2135, gcc_phat_found: 0.9375, with_talker: 72.0, without_talker: 0.0,
      false_speakers: 0.0}
  sequences/listener:
    method: {split: null, size: 10000, unit: count, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {calls: 94226.0, updates: 77191.0, updates_with_a_speaker: 53115.0, updates_with_a_fault: 6073.0, sequences: 10000.0,
      refusals: 940.0, utterances: 3557.0, cut_utterances: 131.0, seconds_per_sequence: 0.0877}
  speed/plain:
    method: {split: null, size: 4, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 5.806, separated_tracks: 0.0, mb_after_one_minute: 181.6133, mb_at_the_end: 182.0938,
      peak_mb: 203.6562, worst_stamp_error_ms: 0.001}
  speed/separated:
    method: {split: null, size: 4, unit: minutes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7f1253c12193}
    figures: {percent_of_one_core: 12.6372, separated_tracks: 2.9979, mb_after_one_minute: 215.0664, mb_at_the_end: 215.457,
      peak_mb: 215.457, worst_stamp_error_ms: 0.001}
  talkers/crowd:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {folded_f1: 0.5724, folded_recall: 0.9218, folded_error_deg: 2.3125}
  talkers/far_crowd:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {folded_f1: 0.9812, folded_recall: 0.9914, folded_error_deg: 1.6367}
  talkers/hurrying_head:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {one_id: 0.85, second_speaker: 0.0271, folded_f1: 0.9283}
  talkers/hurrying_pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {one_id: 0.875, second_speaker: 0.0254, folded_f1: 0.929}
  talkers/hurrying_square:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {one_id: 0.925, second_speaker: 0.0067, folded_f1: 0.9348}
  talkers/measured_pair:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {folded_f1: 0.6165, folded_recall: 0.6329, folded_error_deg: 4.3014}
  talkers/overhead:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {found: 1.0}
  talkers/taking_turns:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {own_id: 1.0}
  talkers/word:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {in_time: 1.0, found: 1.0}
  talkers/word_without_bass:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c7894439bc4a0}
    figures: {in_time: 0.975, found: 0.975}
  turning/pair_turn_30:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.99, told/on_target: 0.88, told/side_known: 0.98, told/side_wrong: 0.0, told/new_track: 0.09,
      not_told/id_held: 0.14, not_told/on_target: 0.07, not_told/side_known: 0.0, not_told/side_wrong: 0.0, not_told/new_track: 0.97}
  turning/pair_turn_90:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.98, told/on_target: 0.98, told/side_known: 0.98, told/side_wrong: 0.0, told/new_track: 0.06,
      not_told/id_held: 0.1, not_told/on_target: 0.03, not_told/side_known: 0.0, not_told/side_wrong: 0.0, not_told/new_track: 1.0}
  turning/self_speech:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 1.0, told/on_target: 0.97, told/side_known: 0.97, told/side_wrong: 0.02, told/new_track: 0.01,
      not_told/id_held: 0.09, not_told/on_target: 0.04, not_told/side_known: 0.96, not_told/side_wrong: 0.03, not_told/new_track: 0.96}
  turning/turn_90:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.97, told/on_target: 0.98, told/side_known: 0.96, told/side_wrong: 0.01, told/new_track: 0.07,
      not_told/id_held: 0.12, not_told/on_target: 0.01, not_told/side_known: 0.76, not_told/side_wrong: 0.14, not_told/new_track: 0.98}
  turning/turn_90_generic:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.95, told/on_target: 0.97, told/side_known: 0.92, told/side_wrong: 0.02, told/new_track: 0.04,
      not_told/id_held: 0.11, not_told/on_target: 0.02, not_told/side_known: 0.35, not_told/side_wrong: 0.08, not_told/new_track: 0.97}
  turning/turn_90_in_silence:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.98, told/on_target: 0.98, told/side_known: 0.97, told/side_wrong: 0.0, told/new_track: 0.05,
      not_told/id_held: 0.1, not_told/on_target: 0.0, not_told/side_known: 0.95, not_told/side_wrong: 0.01, not_told/new_track: 0.88}
  turning/turn_90_loud_servo:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: c4971255cabef}
    figures: {told/id_held: 0.97, told/on_target: 0.98, told/side_known: 0.97, told/side_wrong: 0.01, told/new_track: 0.17,
      not_told/id_held: 0.11, not_told/on_target: 0.0, not_told/side_known: 0.69, not_told/side_wrong: 0.12, not_told/new_track: 0.97}
  voices/machine:
    method: {split: test, size: 40, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 9.8565, ours/stoi: 0.8374, ours/word_error_rate: 0.3899, better_ear/si_sdr_db: 0.1152,
      better_ear/stoi: 0.6927, better_ear/word_error_rate: 0.5463, AuxIVA/si_sdr_db: 6.23, AuxIVA/stoi: 0.814, AuxIVA/word_error_rate: 0.2555,
      ideal_mask/si_sdr_db: 10.8805, ideal_mask/stoi: 0.9299, ideal_mask/word_error_rate: 0.1035}
  voices/one:
    method: {split: test, size: 50, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 14.9236, ours/stoi: 0.9554, ours/word_error_rate: 0.1136, better_ear/si_sdr_db: 13.3958,
      better_ear/stoi: 0.9544, better_ear/word_error_rate: 0.1486, AuxIVA/si_sdr_db: 7.2395, AuxIVA/stoi: 0.871,
      AuxIVA/word_error_rate: 0.2203, ideal_mask/si_sdr_db: 16.2783, ideal_mask/stoi: 0.9779, ideal_mask/word_error_rate: 0.0997}
  voices/pair:
    method: {split: test, size: 30, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 6.0371, ours/stoi: 0.8404, ours/word_error_rate: 0.3266, better_ear/si_sdr_db: -0.9355,
      better_ear/stoi: 0.6684, better_ear/word_error_rate: 0.8455, AuxIVA/si_sdr_db: 2.9901, AuxIVA/stoi: 0.7625,
      AuxIVA/word_error_rate: 0.477, ideal_mask/si_sdr_db: 9.5526, ideal_mask/stoi: 0.9427, ideal_mask/word_error_rate: 0.0962}
  voices/three:
    method: {split: test, size: 20, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 7.1074, ours/stoi: 0.8333, ours/word_error_rate: 0.4396, better_ear/si_sdr_db: -1.7196,
      better_ear/stoi: 0.6437, better_ear/word_error_rate: 0.8791, AuxIVA/si_sdr_db: -0.4342, AuxIVA/stoi: 0.678,
      AuxIVA/word_error_rate: 0.6937, ideal_mask/si_sdr_db: 9.8153, ideal_mask/stoi: 0.9436, ideal_mask/word_error_rate: 0.0687}
  voices/turns:
    method: {split: test, size: 25, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {utterances_with_the_right_id: 1.0, utterances_published_twice: 0.0, turns_published: 1.0, first_words_kept: 1.0,
      first_words_in_focus: 0.99, turns_published_within_700_ms: 0.995, median_delay_s: 0.58, longest_delay_s: 1.18}
  voices/two:
    method: {split: test, size: 50, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 10.221, ours/stoi: 0.8956, ours/word_error_rate: 0.2073, better_ear/si_sdr_db: 1.6598,
      better_ear/stoi: 0.757, better_ear/word_error_rate: 0.5735, AuxIVA/si_sdr_db: 5.8569, AuxIVA/stoi: 0.8351,
      AuxIVA/word_error_rate: 0.2481, ideal_mask/si_sdr_db: 12.0474, ideal_mask/stoi: 0.9575, ideal_mask/word_error_rate: 0.0629}
  voices/walking:
    method: {split: test, size: 20, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {ours/si_sdr_db: 5.3445, ours/stoi: 0.8298, ours/word_error_rate: 0.3807, better_ear/si_sdr_db: -1.1057,
      better_ear/stoi: 0.6584, better_ear/word_error_rate: 0.8621, AuxIVA/si_sdr_db: 1.1108, AuxIVA/stoi: 0.7076,
      AuxIVA/word_error_rate: 0.5741, ideal_mask/si_sdr_db: 9.2072, ideal_mask/stoi: 0.9403, ideal_mask/word_error_rate: 0.0926}
  wake/delay:
    method: {split: test, size: 10, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {median_s: 1.0603, longest_s: 1.177}
  wake/false:
    method: {split: test, size: 300, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {false_wakes: 0.0, minutes: 14.5999, phrases: 6.0, dropped: 0.0044}
  wake/found:
    method: {split: test, size: 60, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {found: 0.9, spelt: 0.8}
  wake/not_speech:
    method: {split: test, size: 100, unit: scenes, processor: Intel(R) Xeon(R) Processor @ 2.60GHz, code: cd750f4271d1d}
    figures: {with_words: 0.03}
