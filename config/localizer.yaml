# Every parameter, at its default. Copy this file, and name the copy with params_file:= or
# --params-file. (`make format` writes the original from biear_ros/config.py.)
/**/localizer:
  ros__parameters:
    # What carries the microphones: generic (a human-like head), pair:METRES (two bare
    # microphones), array:NAME or array:FILE.csv (more of them), or a SOFA file or folder. A
    # wrong head gives wrong angles.
    head: "generic"

    # The receivers to use, of a SOFA file that has more than two. Two are left and right. From
    # 0 to 1023.
    # head_receivers: [0, 1]

    # default, paper (BiEAR as published, for the KU100 head), or the path of a checkpoint.
    model: "default"

    # default, or the path of the small model that tells speech from other sound.
    describer: "default"

    # default, or the path of the model that gives each track its own audio.
    separator: "default"

    # The left and right channel, counted from 0. Needed with more than two; 1,0 mends swapped
    # ears. An array knows its own, unless one is given for each microphone. From 0 to 254.
    # channels: [0, 1]

    # Where the head faces in the output frame, positive to the left. From -360 to 360.
    mounting_yaw_deg: 0.0

    # How far the microphones are ahead of the base's origin. From -10 to 10.
    head_x_m: 0.0

    # How far they are to the left of it. From -10 to 10.
    head_y_m: 0.0

    # How high they are above the floor, or 0 if that is not known. A low array then gives
    # better distances, and a wrong height gives wrong ones. From 0 to 10.
    head_height_m: 0.0

    # Where the output frame faces on the base, while any joint is at zero. From -360 to 360.
    head_yaw_deg: 0.0

    # Its pitch there, positive downwards. From -360 to 360.
    head_pitch_deg: 0.0

    # Its roll there: 180 is upside down. From -360 to 360.
    head_roll_deg: 0.0

    # A file from biear calibrate-room, for better distances in that room.
    room: ""

    # The channel that has what the robot's loudspeaker is given, so that its sound is
    # cancelled. -1 is the preset's own, if it has one, and -2 is none. From -2 to 254.
    reference_channel: -1

    # Confidence that starts a track. Lower finds fainter talkers, and more echoes. From 0.05 to
    # 0.99.
    threshold: 0.5

    # Speech probability from which a source is a speaker and not a sound. From 0 to 1.
    speech_threshold: 0.4

    # Seconds of silence through which a track keeps its id. From 1 to 3600.
    track_lifetime: 8.0

    # Seconds after the robot has spoken in which it still does not listen. From 0 to 10.
    self_speech_tail: 0.5

    # Whose audio the live stream carries: talker (whoever talks), a track's id, or a prompt's
    # label.
    focus: "talker"

    # Sectors whose talk is background and never gets the focus, such as: 60 to 100, 170 to
    # -170. The degrees are those of a head that has not turned.
    ignore: ""

    # Whoever says a wake phrase keeps the focus this long after their last word. From 0 to
    # 3600.
    attention_seconds: 10.0

    # Empty recognises no voices. session remembers them in memory only, and a file from biear
    # enrol also names those who are in it.
    people: ""

    # default, or a folder: one from biear save-voice-model, or with your own model.
    voice_model: "default"

    # Threads that the model may use. From 1 to 64.
    threads: 1

    # cpu, or cuda to run the model on a GPU, through PyTorch.
    compute: "cpu"

    # A sound to find from the start, such as: a dog barking.
    prompt: ""

    # More sounds to find from the start. Each is a text, with any options after it, as in: a
    # doorbell | cue=~/bell.wav | label=door | threshold=0.7.
    # prompts: ["a dog barking", "a doorbell | threshold=0.7"]

    # open_vocabulary, which serves any head, or selecttsl, which knows one.
    prompt_engine: "open_vocabulary"

    # Score from which a source is a target. Lower finds more, and more wrong ones. From 0 to 1.
    prompt_threshold: 0.5

    # Score from which a target also raises an event, on which a robot may act. From 0 to 1.
    event_threshold: 0.9

    # CLAP's hub name, or a folder written by biear save-clap.
    clap: "laion/clap-htsat-fused"

    # default, or the path of a SelectTSL checkpoint.
    selecttsl: "default"

    # The joint that turns the head, by its name in JointState.
    joint: ""

    # The JointState topic of that joint.
    joint_topic: "joint_states"

    # -1 if that joint's position grows as the head turns right.
    joint_sign: 1

    # An Odometry topic, such as odom, if the base turns or drives. Its yaw is added to the
    # joint's, and driving gives positions.
    odometry_topic: ""

    # A Bool topic that is true while the robot speaks; empty for none.
    robot_speaking_topic: "robot_speaking"

    # An audio topic that has what the loudspeaker is given, in place of reference_channel.
    reference_topic: ""

    # Such as S16LE,22050,1, if that topic has no audio_info.
    reference_format: ""

    # A topic of audio_common_msgs. When empty, the node takes audio/audio_stamped, audio/audio
    # or audio, and a bag gives its own.
    audio_topic: ""

    # In hertz, for audio without audio_info. From 0 to 384000.
    sample_rate: 0

    # Such as S16LE or F32LE, for audio without audio_info.
    sample_format: ""

    # Channels in all, for audio without audio_info. From 0 to 255.
    channel_count: 0

    # The frame of every azimuth: x ahead, y to the left.
    frame_id: "head_link"

    # Fill SpeakerArray.q, which takes 9 kB a message.
    publish_q: true

    # Seconds by which the node may fall behind before it drops audio; 0 never drops. From 0 to
    # 60.
    max_lag: 1.0

    # Give no directions while the audio comes at another rate than it declares.
    check_sample_rate: true

    # Seconds for which robot_speaking stays true if its publisher has gone; 0 is for ever. From
    # 0 to 3600.
    robot_speaking_timeout: 30.0

    # Become active at once, without a lifecycle manager.
    autostart: true
