"""Cancelling the robot's own sound, and noticing interruptions."""
