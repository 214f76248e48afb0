"""Sets a project up for Claude Code, takes that out again, and checks it."""
