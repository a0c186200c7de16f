"""The command `biear`."""
