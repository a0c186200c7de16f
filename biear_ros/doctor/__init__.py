"""Checks of the installation, the microphones and the speed."""
