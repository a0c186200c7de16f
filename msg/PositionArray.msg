# Every speaker and sound of one SpeakerArray, with that message's stamp.

std_msgs/Header header  # frame_id is the odometry's, or empty without odometry
Position[] positions
