"""Reads one session and says what it teaches: by its evidence alone, or with a model."""
