"""Reads and judges one transcript without a store."""

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.judging import Judge
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext


def events_of(path):
    return transcripts.read(path, ReadContext()).conversation.events


def judged(path, project=None, policy=None):
    """The transcript's record with its conclusions. `project` is the folder whose scripts count."""
    reading = transcripts.read(path, ReadContext())
    judge = Judge(Workspace.of(project or path.parent), policy or Policy())
    return judge.conclude(reading.records[0], reading.conversation.events)
