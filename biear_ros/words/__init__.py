"""Transcripts and wake phrases, which the listener never waits for."""
