"""Finds the project's own command for a check that people keep having to ask for."""

import re
from collections import Counter

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.language.asks import Ask
from retro_pipeline.records.events import JudgedCheck, ToolCall
from retro_pipeline.records.history import Failure
from retro_pipeline.store.store import Store

_LATEST_ASKS = 30


def command_asked_for(store: Store, ask: Ask | None) -> str | None:
    """Returns the project's own command for the check that people ask for.

    Of the commands that passed in several of those sessions, it is the one that people name most, or run most. It keeps
    its arguments, since `go test` and `go test ./...` run different tests.
    """
    if not (ask and ask.check):
        return None
    asked = store.select(Failure, signature=ask.signature, order_by="-occurred_at", limit=_LATEST_ASKS)
    runs = store.select(JudgedCheck, session_id={one.session_id for one in asked}, kind=ask.check, verdict="passed")
    sources, numbers = {one.source_id for one in runs}, {one.number for one in runs}
    calls = store.values(ToolCall, "source_id number target", source_id=sources, number=numbers)
    commands = {(source_id, number): target for source_id, number, target in calls}
    passed = {
        (step.typed, run.session_id)
        for run in runs
        for step in invocations(commands[run.source_id, run.number])
        if step.name == run.name
    }
    passed_in = Counter(command for command, _ in passed)

    def merit(command: str) -> tuple[int, int, str]:
        whole = re.compile(rf"{re.escape(command)}(?![\w:-])")
        return len({one.session_id for one in asked if whole.search(one.description)}), passed_in[command], command

    return max((command for command, count in passed_in.items() if count > 1), key=merit, default=None)
