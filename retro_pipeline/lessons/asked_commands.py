"""Finds the project's own command for a check that people keep having to ask for."""

import re
from collections import Counter

from retro_pipeline.language.asks import Ask
from retro_pipeline.records.events import JudgedCheck
from retro_pipeline.records.history import Failure
from retro_pipeline.store.store import Store

_LATEST_ASKS = 50


def command_asked_for(store: Store, ask: Ask | None) -> str | None:
    """Of the commands that passed in several of those sessions, returns the one that people name most, or run most."""
    if not (ask and ask.check):
        return None
    asked = store.select(Failure, signature=ask.signature, order_by="-occurred_at", limit=_LATEST_ASKS)
    ids = {one.session_id for one in asked}
    runs = store.values(JudgedCheck, "name session_id", session_id=ids, kind=ask.check, verdict="passed")
    passed_in = Counter(name for name, _ in runs)

    def merit(name: str) -> tuple[int, int, str]:
        whole = re.compile(rf"{re.escape(name)}(?![\w:-])")
        return len({one.session_id for one in asked if whole.search(one.description)}), passed_in[name], name

    return max((name for name, count in passed_in.items() if count > 1), key=merit, default=None)
