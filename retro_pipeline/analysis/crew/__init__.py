"""What a claude-crew run shows: its patterns, their causes, and what to propose."""
