cmake_minimum_required(VERSION 3.20)
project(biear_ros)

# The executables run on this Python: that of the active virtual environment, if there is one.
if(NOT Python3_EXECUTABLE AND DEFINED ENV{VIRTUAL_ENV})
  set(Python3_EXECUTABLE "$ENV{VIRTUAL_ENV}/bin/python3" CACHE FILEPATH "The nodes' Python")
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Event.msg
  msg/Interruption.msg
  msg/Person.msg
  msg/PersonArray.msg
  msg/PersonUtterance.msg
  msg/Position.msg
  msg/PositionArray.msg
  msg/QTrajectory.msg
  msg/Speaker.msg
  msg/SpeakerArray.msg
  msg/TargetTrack.msg
  msg/Transcript.msg
  msg/Utterance.msg
  msg/Voice.msg
  msg/VoiceArray.msg
  srv/Enrol.srv
  srv/Forget.srv
  srv/ListPeople.srv
  srv/Rename.srv
  srv/SaveRoom.srv
  srv/SetPrompt.srv
  DEPENDENCIES builtin_interfaces std_msgs
)

# Some builds of the generator export NumPy's include folder, which CMake refuses when the
# virtual environment lies inside this checkout. No other package needs it from us.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
endif()

# The message generator already installs a Python package of this name, so ours joins it there.
ament_get_python_install_dir(python_dir)
install(DIRECTORY biear_ros/ DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

function(install_executable executable module destination)
  configure_file(scripts/executable.in scripts/${executable} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/scripts/${executable} DESTINATION ${destination})
endfunction()
install_executable(localizer biear_ros.nodes.localizer lib/${PROJECT_NAME})
install_executable(evaluator biear_ros.nodes.evaluator lib/${PROJECT_NAME})
install_executable(hri_voices biear_ros.nodes.hri_voices lib/${PROJECT_NAME})
install_executable(microphone biear_ros.nodes.microphone lib/${PROJECT_NAME})
install_executable(watch biear_ros.nodes.watch lib/${PROJECT_NAME})
install_executable(player biear_ros.nodes.player lib/${PROJECT_NAME})
install_executable(turn_to_speaker biear_ros.examples.turn_to_speaker lib/${PROJECT_NAME})
install_executable(receptionist biear_ros.examples.receptionist lib/${PROJECT_NAME})
install_executable(transcriber biear_ros.nodes.transcriber lib/${PROJECT_NAME})
install_executable(biear biear_ros.cli.main bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
