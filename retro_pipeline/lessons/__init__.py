"""Lessons: the ledger, the trials, search, a person's decisions, and the index that hooks read."""
