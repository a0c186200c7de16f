# Somebody has begun to talk over the robot. It comes once, however long they go on.

std_msgs/Header header         # that of the SpeakerArray of the same update
builtin_interfaces/Time start  # when they were first heard
Speaker source                 # their track, as it is at the header's stamp
