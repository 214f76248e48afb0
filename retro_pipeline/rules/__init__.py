"""Written rules: the sentences of CLAUDE.md, AGENTS.md and .claude/rules, and since when each has held."""
