"""The input formats, in the order in which they are read."""

from retro_pipeline.sources import claude_code, retrospections, spool, traces

# Transcripts come first: with --all-projects they tell where the projects, and so the other files, are.
FORMATS = (claude_code.FORMAT, retrospections.FORMAT, traces.FORMAT, spool.FORMAT)
