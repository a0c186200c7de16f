cmake_minimum_required(VERSION 3.20)
project(hri_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/IdsList.msg
  msg/IdsMatch.msg
  msg/LiveSpeech.msg
  DEPENDENCIES std_msgs
)
ament_package()
