"""From detections and observations to tracks, with speech probability and front or back."""
