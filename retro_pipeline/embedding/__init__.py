"""Vectors for texts, and the check for opposites."""
