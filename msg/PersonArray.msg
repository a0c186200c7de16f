# Every speaker of one SpeakerArray, with that message's header.

std_msgs/Header header
Person[] people
