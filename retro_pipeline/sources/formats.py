"""The input formats, in the order in which they are read."""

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
from retro_pipeline.sources.base import Format
from retro_pipeline.sources.inbox import with_inbox

# They come first: with --all-projects they tell where the projects, and so the other files, are.
TRANSCRIPTS = with_inbox(transcripts.FORMAT)
RETROSPECTIONS = with_inbox(retrospections.FORMAT)


def formats_with(*of_integrations: Format) -> tuple[Format, ...]:
    """Returns the formats, with those of the integrations.

    Our own logs come last, since they are about sessions that the others describe.
    """
    others = (
        traces.FORMAT,
        *of_integrations,
        learnings_folder.FORMAT,
        reflections.FORMAT,
        spool.FORMAT,
        shared_sessions.FORMAT,
    )
    return TRANSCRIPTS, with_inbox(insights.FORMAT), RETROSPECTIONS, *map(with_inbox, others)
