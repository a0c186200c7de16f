"""Scoring a recording against its truth, and the report."""
