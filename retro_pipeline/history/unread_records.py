"""Joins what files say now to the stored records, for commands that cannot wait for a run."""

from collections.abc import Sequence
from dataclasses import replace

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.discovery import InputFile
from retro_pipeline.history.judging import Judge
from retro_pipeline.history.loading import load_records
from retro_pipeline.history.merging import SourcedRecord, by_session
from retro_pipeline.history.message_owners import without_repeats
from retro_pipeline.records.policy import Policy
from retro_pipeline.store.store import Store


def records_updated_by(
    workspace: Workspace, store: Store, policy: Policy, changed: Sequence[InputFile], session_ids: Sequence[str] = ()
) -> dict[str, list[SourcedRecord]]:
    """Returns the stored records of these sessions and of those that the files name, updated from the files."""
    judge, fresh = Judge(workspace, policy), []
    for file in changed:
        reading = file.read(replace(without_repeats(store, file.short_path), zone=policy.zone))
        events = reading.conversation.events if reading.conversation else None
        fresh += [
            SourcedRecord(judge.conclude(record, events) if events else record, file.short_path, events)
            for record in reading.records
        ]
    paths = {sourced.path for sourced in fresh}
    stored = load_records(store, [*session_ids, *(sourced.record.session_id for sourced in fresh)])
    return by_session([*(one for one in stored if one.path not in paths), *fresh])
