"""What hooks and pipeline share for reading commands and their errors."""
