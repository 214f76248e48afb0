"""Vectors for texts, from a local model."""
