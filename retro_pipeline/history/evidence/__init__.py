"""Judges what a transcript's tool calls show: checks, edits, failures, recoveries and the ending."""
