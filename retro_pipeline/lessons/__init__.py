"""Lessons between runs: recording, searching, deciding on them, and publishing them to the hooks."""
