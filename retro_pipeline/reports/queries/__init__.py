"""Reads from the store what the reports show."""
