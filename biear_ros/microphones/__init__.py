"""Heads, pairs and arrays, with their steering vectors."""
