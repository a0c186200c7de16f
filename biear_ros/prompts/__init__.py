"""Targets and events: the sources and the sounds that a prompt names."""
