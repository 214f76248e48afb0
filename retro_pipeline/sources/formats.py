"""The input formats, in the order in which they are read."""

from retro_pipeline.integrations.crew.parsing import folders as crew_folders
from retro_pipeline.sources import (
    insights,
    learnings_folder,
    reflections,
    retrospections,
    shared_sessions,
    spool,
    traces,
    transcripts,
)
from retro_pipeline.sources.inbox import with_inbox

# Transcripts come first: with --all-projects they tell where the projects, and so the other files, are.
_FORMATS = (
    transcripts.FORMAT,
    insights.FORMAT,
    retrospections.FORMAT,
    traces.FORMAT,
    crew_folders.FORMAT,
    learnings_folder.FORMAT,
    reflections.FORMAT,
    spool.FORMAT,
    shared_sessions.FORMAT,
)
FORMATS = tuple(map(with_inbox, _FORMATS))
