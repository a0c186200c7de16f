"""Resampling, the clock and the robot's motion. It makes blocks."""
