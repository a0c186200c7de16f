"""Whose voice a track is, whether it is background, and whom to attend to."""
