"""The input formats, in the order in which they are read."""

from retro_pipeline.sources import insights, learnings_folder, reflections, retrospections, spool, traces, transcripts
from retro_pipeline.sources.crew import folders as crew_folders

# Transcripts come first: with --all-projects they tell where the projects, and so the other files, are.
FORMATS = (
    transcripts.FORMAT,
    insights.FORMAT,
    retrospections.FORMAT,
    traces.FORMAT,
    crew_folders.FORMAT,
    learnings_folder.FORMAT,
    reflections.FORMAT,
    spool.FORMAT,
)
