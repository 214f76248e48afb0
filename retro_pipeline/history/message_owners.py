"""Decides which transcript a message counts for, when a resumed session repeats it."""

from collections.abc import Container, Sequence, Set
from datetime import datetime

from retro_pipeline.core.text import integer_key
from retro_pipeline.records.bookkeeping import MessageOwner, Source
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.store.store import Store


def claim_messages(
    store: Store,
    source_id: int,
    message_ids: Sequence[str],
    ends_at: datetime,
    moved: set[int],
    may_lose: Container[int],
    carried: Set[str] | None,
) -> tuple[set[str], set[int]]:
    """Returns the messages that do not count here, and the files that have lost some and must be read again.

    The files that have `moved` are this one under an earlier path. Those that `may_lose` do if they end later. If only
    the file's new part was read, a message that its old part had counts only if it was `carried` on.
    """
    keys, owners = _keys_and_owners(store, message_ids)
    rivals = store.select(Source, source_id=set(owners.values()) - {source_id} - moved)
    losers = {one.source_id for one in rivals if one.source_id in may_lose and one.ends_at and one.ends_at > ends_at}
    won = [key for key in keys if key not in owners or owners[key] in losers or owners[key] in moved]
    store.delete(MessageOwner, message_key=[key for key in won if key in owners])
    store.insert([MessageOwner(message_key=key, source_id=source_id) for key in won])
    repeated = {keys[key] for key, owner in owners.items() if owner not in {source_id, *losers, *moved}}
    if carried is not None:
        repeated |= {keys[key] for key, owner in owners.items() if owner == source_id} - carried
    elif source_id in owners.values():  # it was read before, and may have had other messages then
        store.delete(
            MessageOwner, message_key={*store.values(MessageOwner, "message_key", source_id=source_id)} - {*keys}
        )
    return repeated, losers


def without_repeats(store: Store, short_path: str) -> ReadContext:
    """Returns a context that reads a transcript without claiming its messages, and skips those of other files."""

    def repeated(message_ids: Sequence[str], ends_at: datetime) -> set[str]:
        keys, owners = _keys_and_owners(store, message_ids)
        source_id = integer_key(short_path)
        return {keys[key] for key, owner in owners.items() if owner != source_id}

    return ReadContext(claim_messages=repeated)


def _keys_and_owners(store: Store, message_ids: Sequence[str]) -> tuple[dict[int, str], dict[int, int]]:
    """Returns two mappings from message keys: to the message's id, and to the file that owns it, if any."""
    keys = {integer_key(message_id): message_id for message_id in message_ids}
    return keys, dict(store.values(MessageOwner, "message_key source_id", message_key=list(keys)))
