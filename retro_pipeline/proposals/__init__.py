"""Proposed changes: learned preferences, drafts, their selection, and a person's approval."""
