"""Kept code: of the lines that a session wrote, those on the default branch seven days after it ended."""
