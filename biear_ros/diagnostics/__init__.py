"""Measurements of the microphones, a list of rules, and the monitor that applies them."""
