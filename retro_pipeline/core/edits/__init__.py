"""What an agent's call does to files, read in one way for the history and for the hooks."""
