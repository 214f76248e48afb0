"""Seeded synthetic histories with planted truths, for tests, benchmarks and the demo."""
