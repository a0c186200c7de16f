# The manual's tables. A row names a BENCHMARK/CASE of figures.yaml, and a column formats its figures.
# A row that is a list brings its own formats. `size` is the number of scenes, minutes or trials.
headline:
  title: Case
  columns: {Result: ""}
  rows:
    One to three talkers in a measured room: [accuracy/room, "F1 {f1:.2f}, with an error of {error_deg:.1f}°"]
    One to three talkers with a ReSpeaker, in simulated rooms: [arrays/square, "F1 {f1:.2f}, with an error of {error_deg:.1f}°"]
    One talker on two real I2S microphones: [recordings/esp32, "Found {found:.0%} of the time; {extra:.0%} of the reported speakers are false"]
    One talker on a real ReSpeaker, in a hall, a room and outdoors: [arrays/recordings, "Found {respeaker_found:.0%} of the time; {respeaker_extra:.0%} are false"]
    The same on only two of its microphones: [recordings/respeaker, "Found {found:.0%} of the time; {extra:.0%} are false"]
    Word errors with two talkers at once: [voices/two, "{ours/word_error_rate:.0%}, against {better_ear/word_error_rate:.0%} at a microphone"]
headline_cost:
  title: Two talkers at once
  columns: {Of one core: "{percent_of_one_core:.0f}%", Memory: "{peak_mb:.0f} MB"}
  rows:
    Directions on a pair: cost/pair
    Directions on four microphones: cost/array
    Four microphones with utterances: cost/utterances
    A whole conversation, without the transcriber: cost/conversation
recordings:
  title: Device
  columns:
    Found: "{found:.0%}"
    Extra reports: "{extra:.0%}"
    GCC-PHAT found: "{gcc_phat_found:.0%}"
  rows:
    Two I2S microphones on an ESP32: recordings/esp32
    Pairs of a ReSpeaker: recordings/respeaker
    Pairs of a Kinect: recordings/kinect
    Pairs of a ring of eight: recordings/ring
    Pairs of a 60 cm cross: recordings/walker
    Pairs of a ReSpeaker, with two or three talkers: recordings/respeaker_usb
    ReSpeaker, with all its microphones: [arrays/recordings, "{respeaker_found:.0%}", "{respeaker_extra:.0%}", ""]
    Kinect, with all: [arrays/recordings, "{kinect_found:.0%}", "{kinect_extra:.0%}", ""]
    The ring, with all: [arrays/recordings, "{ring_found:.0%}", "{ring_extra:.0%}", ""]
    The cross, with all: [arrays/recordings, "{walker_found:.0%}", "{walker_extra:.0%}", ""]
    Two or three talkers, with all: [arrays/recordings, "{respeaker_usb_found:.0%}", "{respeaker_usb_extra:.0%}", ""]
speakers:
  title: Case
  columns:
    Scenes: "{size:.0f}"
    F1: "{f1:.2f}"
    F1, folded: "{folded_f1:.2f}"
    Error: "{folded_error_deg:.1f}°"
    First report: "{onset_ms:.0f} ms"
    SRP-PHAT; MUSIC, folded: "{SRP/folded_f1:.2f}; {NormMUSIC/folded_f1:.2f}"
  rows:
    The real room, with `generic`: accuracy/room
    … with noise at 5 dB SNR: accuracy/noisy_room
    Unseen heads with their SOFA files, all round: accuracy/own_head
    … calibrated from 24 clips: accuracy/calibrated_head
    … calibrated by turning: accuracy/turned_head
    … with `generic`: accuracy/generic_head
    An 8 cm pair: accuracy/pair_8cm
    A 20 cm pair: accuracy/pair_20cm
    A 7 cm pair: accuracy/shoebox
    … by a wall: accuracy/by_a_wall
    … with no bass: accuracy/no_bass
    A talker 5 dB under a vacuum cleaner: accuracy/vacuum_cleaner
    A talker as loud as a diffuse crowd: accuracy/crowd
    Two who take turns for a minute: accuracy/turns
    One who walks round at 30°/s: accuracy/walking
talkers:
  title: One talker
  columns:
    Scenes: "{size:.0f}"
    Result: "One id in {one_id:.0%}, and a second speaker {second_speaker:.0%} of the time"
  rows:
    Hurries round an unseen head: talkers/hurrying_head
    … round a 10 cm pair: [talkers/hurrying_pair, "{size:.0f}", &both "{one_id:.0%} and {second_speaker:.0%}"]
    … round a ReSpeaker: [talkers/hurrying_square, "{size:.0f}", *both]
    Takes quick turns with a neighbour: [talkers/taking_turns, "{size:.0f}", "Each keeps an id of their own in {own_id:.0%}"]
    Says one word in the real room: [talkers/word, "{size:.0f}", "A speaker within 300 ms in {in_time:.0%}"]
    … with no bass: [talkers/word_without_bass, "{size:.0f}", "In {in_time:.0%}"]
    Is as loud as 16 others in that room: [talkers/crowd, "{size:.0f}", "Folded F1 {folded_f1:.2f}"]
    … who are heard only by their reverberation: [talkers/far_crowd, "{size:.0f}", "Folded F1 {folded_f1:.2f}"]
    Stands round a real 6 cm pair: [talkers/measured_pair, "{size:.0f}", "Folded F1 {folded_f1:.2f}"]
    Is 0.7 m above a ReSpeaker: [talkers/overhead, "{size:.0f}", "An utterance in {found:.0%}"]
no_speech:
  title: Without a talker
  columns: {Scenes: "{size:.0f}", Updates with a speaker: "{with_speaker:.1%}"}
  rows:
    Unseen machines: accuracy/machines
    Tones and sirens: accuracy/tones
    Other sounds, such as cries and coughs: accuracy/other_sounds
arrays:
  title: Case
  columns: {Scenes: "{size:.0f}", Result: "F1 {f1:.2f}, with an error of {error_deg:.1f}°"}
  rows:
    The square: arrays/square
    … with SRP-PHAT; with MUSIC: [arrays/square_peers, "{size:.0f}", "F1 {SRP/f1:.2f}; {NormMUSIC/f1:.2f}"]
    … with one microphone dead: arrays/one_dead
    … with a talker up to 50° above: [arrays/elevation, "{size:.0f}", "Elevation within 15° in {within_15:.0%}"]
    … separating two talkers: [arrays/separation_square, "{size:.0f}", "SI-SDR {array_db:.1f} dB, where a pair has {pair_db:.1f} and a microphone {microphone_db:.1f}"]
    A ring of six: arrays/ring
    A line of four, folded: arrays/line
turning:
  title: Case
  columns:
    Trials: "{size:.0f}"
    Id held: "{told/id_held:.0%}"
    On target: "{told/on_target:.0%}"
    Front or back known: "{told/side_known:.0%}"
    Id held without the yaw: "{not_told/id_held:.0%}"
  rows:
    An unseen head turns by 90°: turning/turn_90
    … with a servo as loud as the talker: turning/turn_90_loud_servo
    A 15 cm pair turns by 30°: turning/pair_turn_30
distances:
  title: Room
  columns:
    Given: "{given:.0%}"
    Exact: "{exact:.0%} ({constant_exact:.0%})"
    Within one class: "{within_one:.0%}"
    Median factor: "{median_factor:.2f}"
    Within two spreads: "{within_two_spreads:.0%}"
  rows:
    Simulated, with a pair: distances/simulated
    … after `calibrate-room`: distances/simulated_calibrated
    … after three distances from a sensor: distances/simulated_taught
    Simulated, with a low array: distances/array
    … whose height is known: distances/array_height
    Aachen's stairway, at 1 to 3 m: distances/aachen_stairway
    … after `calibrate-room` too: distances/aachen_stairway_calibrated
    … after a sensor's distances too: distances/aachen_stairway_taught
    The real room, at 1.5 m, where two classes meet: distances/surrey_c
    Pairs in a measured office, within 1 m: distances/office
    A real ReSpeaker, at 1.5 m: distances/respeaker
    A real 60 cm cross, at 1 to 2.1 m: distances/walker
positions:
  title: Case
  columns:
    Trials: "{size:.0f}"
    Given at the end: "{given:.0%}"
    Their median error: "{median_of_given_m:.2f} m"
    Confidently wrong: "{confidently_wrong:.1%}"
  rows:
    A talker stands, and a 15 cm pair drives past: driving/driving
    … the square does: driving/driving_array
    A talker walks in any direction, with the pair: driving/walker_pair
    … with the square: driving/walker_array
    A talker keeps pace with the pair: driving/in_step_pair
    … with the square too: driving/in_step_array
    A talker walks up or off once the pair has stopped: driving/after_a_stop_pair
    … once the square has: driving/after_a_stop_array
voices:
  title: Case
  columns:
    Scenes: "{size:.0f}"
    Word errors: "{ours/word_error_rate:.0%}"
    … at the better ear: "{better_ear/word_error_rate:.0%}"
    SI-SDR: "{ours/si_sdr_db:.1f} dB"
    … at that ear: "{better_ear/si_sdr_db:.1f} dB"
    … with AuxIVA, offline: "{AuxIVA/si_sdr_db:.1f} dB"
  rows:
    One talker: voices/one
    Two talkers: voices/two
    Three talkers: voices/three
    Two on the pair: voices/pair
turns:
  title: Two people take turns
  columns: {Result: ""}
  rows:
    Turns that gave an utterance: [voices/turns, "{turns_published:.0%}, in {size:.0f} scenes"]
    Utterances with the right id: [voices/turns, "{utterances_with_the_right_id:.0%}"]
    First words kept: [voices/turns, "{first_words_kept:.0%}"]
    From a turn's end to its utterance: [voices/turns, "{median_delay_s:.2f} s as a median, and at most {longest_delay_s:.1f} s"]
people:
  title: Case
  columns: {Scenes: "{size:.0f}", Result: ""}
  rows:
    Turns joined, in the real room: [people/joined_room, "{size:.0f}", &joined "Precision {precision:.2f}, recall {recall:.2f}"]
    … on the square: [people/joined_square, "{size:.0f}", *joined]
    Enrolled, in the real room: [people/enrolled_room, "{size:.0f}", &named "{right:.0%} named rightly and {wrong:.0%} wrongly; {strangers_named:.0%} of strangers get a name"]
    … on the square too: [people/enrolled_square, "{size:.0f}", *named]
    Two in line, in the real room: [people/in_line_room, "{size:.0f}", &in_line "{right:.0%} of the speech goes to the right one"]
    … on the square as well: [people/in_line_square, "{size:.0f}", *in_line]
    The cost for one talker: [people/cost, "", "{people_load:.1%} of a core, where separating takes {separating_load:.1%}"]
reception:
  title: Microphones
  columns:
    Scenes: "{size:.0f}"
    Visitors' speech in focus: "{carried:.0%}"
    Programme marked: "{programme_marked:.0%}"
    Visitors marked: "{visitors_marked:.0%}"
    Word errors on the focus: "{focus_errors:.0%}"
    … on the utterances: "{utterance_errors:.0%}"
    Words on a wrong track: "{wrong_track:.1%}"
  rows:
    The square: reception/television_square
    A 15 cm pair: reception/television_pair
    A head in the real room: reception/television_room
wake:
  title: Case
  columns: {Result: ""}
  rows:
    Lively talk, on the square: [reception/lively_square, "{marked:.1%} of the utterances are marked as background"]
    … on the pair: [reception/lively_pair, &marked "{marked:.1%}"]
    … in the real room: [reception/lively_room, *marked]
    One long talk, on a 6 cm pair by a wall: [reception/long_talk, "{marked:.1%} are marked, and the focus is on its loudest track {followed:.0%} of the time"]
    A wake phrase: [wake/found, "Found in {found:.0%} of {size:.0f}, and by its spelling alone in {spelt:.0%}"]
    False wakes: [wake/false, "{false_wakes:.0f} in {minutes:.0f} minutes of talk, with {phrases:.0f} phrases set"]
    Sounds that are not speech: [wake/not_speech, "{with_words:.0%} get words"]
    From the end of 3 s of speech to its transcript: [wake/delay, "{median_s:.1f} s as a median, and at most {longest_s:.1f} s, with whisper-tiny on one core"]
interruptions:
  title: Microphones
  columns:
    Scenes: "{size:.0f}"
    Interruptions found: "{found:.0%}"
    Time with a false speaker: "{false_speaker:.1%}"
    False interruptions: "{false_interruptions:.0f} in {minutes_alone:.0f} minutes"
  rows:
    A 15 cm pair: echo/pair
    The square: echo/square
echo:
  title: Case
  columns:
    Result: "{over_word_error_rate:.0%}, and {alone_word_error_rate:.0%} with a silent robot, in {size:.0f} scenes"
  rows:
    Word errors on the pair: echo/pair_words
    … on the square: echo/square_words
    The canceller's load on the square: [echo/cost, "{stage_load:.1%} of a core, beside the listener's {listener_load:.1%}"]
real_echo:
  title: Canceller
  columns:
    Median removed, of a loudspeaker alone: "{far_db:.1f} dB"
    Greatest change of a person alone: "{near_db:.1f} dB"
  rows:
    Ours: echo/real/ours
    Speex's linear filter: echo/real/Speex
    WebRTC's AEC3: echo/real/AEC3
events:
  title: Case
  columns: {Scenes: "{size:.0f}", Result: "The right event in {one_right_event:.0%}"}
  rows:
    Eight prompts, and a household sound beside a talker: [events/household, "{size:.0f}", "F1 {f1:.2f}"]
    … from `household.csv`: [events/unfitted, "{size:.0f}", "F1 {f1:.2f}"]
    A man or a woman: [events/man_or_woman, "{size:.0f}", "Right in {both_set:.0%}"]
    A signal with no direct path: events/hidden
    A signal over an equally loud talker: events/over_talker
    Speech and other sounds, with four signals' prompts: [events/everyday, "{size:.0f}", "{false_events:.0f} false events in {minutes:.0f} minutes"]
    A bell taught from three rings: [events/taught_bell, "{size:.0f}", "Found in {found:.0%}, and {over_talker:.0%} over a talker. Others pass in {others:.0%}, and {rings_refused:.0%} of the rings are refused"]
    Four prompts through a plain conversation: [events/conversation, "{size:.0f}", "{with_prompts:.1%} of a core, and {without:.1%} without them"]
prompts:
  title: Case
  columns: {Scenes: "{size:.0f}", "`open_vocabulary`": "", "`selecttsl`": ""}
  rows:
    F1 in the real room, with one interferer: [prompts/room_1, "{size:.0f}", "{open_vocabulary/text/f1:.2f}", "{selecttsl/text/f1:.2f}"]
    … with two: [prompts/room_2, "{size:.0f}", "{open_vocabulary/text/f1:.2f}", "{selecttsl/text/f1:.2f}"]
    False targets there: [prompts/room_absent, "{size:.0f}", "{open_vocabulary/text/false_target:.0%}", "{selecttsl/text/false_target:.0%}"]
    MOTA* in SelectTSL's setting: [prompts/paper, "{size:.0f}", "{open_vocabulary/text/mota:.2f}", "{selecttsl/text/mota:.2f}, and {selecttsl_alone/text/mota:.2f} on whole clips"]
alarms:
  title: Healthy audio
  columns: {Recordings: "{takes:.0f}", Blanked: "{blanked:.0f}", Warned of: "{warned:.0f}"}
  rows:
    Real devices: alarms/real_devices
    … their pairs: alarms/real_pairs
    Measured rooms: alarms/measured_rooms
    Measured arrays: alarms/measured_arrays
    … pairs of those: alarms/measured_pairs
    Measured heads without a room: alarms/measured_heads
    Heads and pairs in simulated rooms: alarms/simulated_heads
    Heads in simulated halls: alarms/simulated_halls
    Simulated arrays: alarms/simulated_arrays
faults:
  title: Fault
  columns:
    Scenes: "{size:.0f}"
    The square: "{square:.0%}"
    An 8 cm pair: "{pair_8cm:.0%}"
    A head in the real room: "{real_room:.0%}"
  rows:
    Silent: faults/silent
    Only noise: faults/loud noise
    A copy of another: faults/copy
    Inverted: faults/inverted
    Late by 1 ms: faults/late by 1 ms
    Muffled from 600 Hz: faults/muffled at 600 Hz
    … from 3 kHz: faults/muffled at 3 kHz
    Noise suppression: faults/noise suppression
    Samples wrap round: faults/wrapping
    Crosstalk: faults/crosstalk
    Two are swapped: faults/swapped
endurance:
  title: Long runs
  columns: {Result: ""}
  rows:
    Random sequences of the listener's methods: [sequences/listener, "{size:,.0f} in a row passed"]
    The node, with a gap or a stall every few seconds: [gaps/faulty_driver, "{updates_unanswered:.0f} of {updates:,.0f} updates unanswered in {size:.0f} minutes"]
set_ups:
  title: Set-up
  columns:
    Of one core: "{percent_of_one_core:.1f}%"
    Peak memory: "{peak_mb:.0f} MB"
    Time over that of afd4a65: "{ratio:.2f}"
    Directions alone: "{stage_percent/directions:.1f}%"
    Separation: "{stage_percent/separation:.1f}%"
    Echo: "{stage_percent/echo:.1f}%"
  rows:
    A pair: cost/pair
    Four microphones: cost/array
    … with utterances: cost/utterances
    A whole conversation: cost/conversation
long_conversation:
  title: That conversation, with other talkers each minute and microphones that fail
  columns: {Result: ""}
  rows:
    The slowest update: [endurance/conversation, "{slowest_update_ms:.0f} ms in {size:.0f} minutes, and 99% take under {p99_update_ms:.0f} ms"]
    Memory: [endurance/conversation, "{mb_after_an_eighth:.0f} MB after an eighth of that time, {mb_at_half_time:.0f} MB after half, and {mb_at_the_end:.0f} MB at the end. Its peak is {peak_mb:.0f} MB"]
cost:
  title: What
  columns: {Of one core: "{percent_of_one_core:.0f}%", Peak memory: "{peak_mb:.0f} MB", Median latency: "{median_latency_ms:.0f} ms"}
  rows:
    The node: node/plain
    … of which a bare rclpy subscriber takes: [node/plain, "{bare_subscriber_percent:.0f}%", "", ""]
    The node with a prompt: node/open_vocabulary
