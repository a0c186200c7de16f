"""The ROS nodes. Beside the examples, only they need rclpy."""
