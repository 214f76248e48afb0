"""What the files say of sessions now, without waiting for a run to read them. It only reads."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from retro_pipeline.analysis.merging import Account, by_session
from retro_pipeline.pipeline.discovery import InputFile
from retro_pipeline.pipeline.loading import load_records
from retro_pipeline.pipeline.message_owners import without_repeats
from retro_pipeline.store.store import Store


def accounts_with(
    store: Store, changed: Sequence[InputFile], zone: tzinfo, session_ids: Sequence[str] = ()
) -> dict[str, list[Account]]:
    """For these sessions and all that the files name: the stored accounts, brought up to date by the files."""
    fresh = [
        Account(record, file.short_path)
        for file in changed
        for record in file.read(replace(without_repeats(store, file.short_path), zone=zone)).records
    ]
    paths = {account.path for account in fresh}
    stored = load_records(store, [*session_ids, *(account.record.session_id for account in fresh)])
    return by_session([*(one for one in stored if one.path not in paths), *fresh])
