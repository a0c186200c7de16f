"""Measuring a head or a room from recordings."""
