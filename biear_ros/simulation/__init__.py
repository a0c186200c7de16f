"""Simulated scenes, and bags that hold their own truth."""
