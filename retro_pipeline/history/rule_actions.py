"""Turns a session's stored events into the actions that the rules' evaluator follows."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.rule_checks.evaluator import Action, Change, Evaluator, Occasion
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.history.evidence.unseen_checks import is_a_delegation
from retro_pipeline.records.events import Events, ToolCall, Turn

if TYPE_CHECKING:
    from retro_pipeline.core.rule_checks import Check

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class SessionPart(NamedTuple):
    path: str
    events: Events
    is_a_subagents: bool


class PastAction(NamedTuple):
    at: datetime
    path: str
    line: int
    action: Action
    call: ToolCall | None


def replay(
    parts: Sequence[SessionPart], checks: "Mapping[str, Check]", tasks: ProjectTasks
) -> Iterator[tuple[PastAction, Occasion]]:
    """Yields each occasion in a session. A call that was refused or failed is none."""
    evaluator = Evaluator(checks, tasks)
    for past in actions_of(parts):
        call = past.call
        has_worked = call is None or call.status == "ok"
        if has_worked:
            yield from ((past, occasion) for occasion in evaluator.judge(past.action))
        evaluator.note(past.action, has_worked, call.exit_code if call else None, call.output if call else None)


def actions_of(parts: Sequence[SessionPart]) -> list[PastAction]:
    """Returns the actions of all of a session's transcripts in the order of time."""
    has_subagents = any(part.is_a_subagents for part in parts)
    return sorted((one for part in parts for one in _actions(part, has_subagents)), key=lambda one: one.at)


def _actions(part: SessionPart, has_subagents: bool) -> Iterator[PastAction]:
    edits, latest = grouped_by(part.events.edits, "number"), _LONG_AGO
    turns = [turn for turn in part.events.turns if turn.kind != "notice"]
    both: list[Turn | ToolCall] = sorted([*turns, *part.events.calls], key=lambda one: one.number)
    for event, following in zip(both, [*both[1:], None], strict=True):
        latest = max(latest, event.at or latest)  # within a transcript, the order of its lines holds
        if isinstance(event, Turn):
            ends_its_turn = following is None or (isinstance(following, Turn) and following.kind in ("prompt", "plan"))
            if event.kind == "reply" and ends_its_turn and not part.is_a_subagents:
                yield PastAction(latest, part.path, event.line, Action("finish", event.text), None)
        elif event.status not in ("rejected", "denied", "cancelled"):
            changes = [Change(one.file, one.added or None, one.lines_removed is None) for one in edits[event.number]]
            if event.action in ("shell", "edit", "read"):
                yield PastAction(latest, part.path, event.line, Action(event.action, event.target, changes), event)
            elif is_a_delegation(event) and not has_subagents:
                yield PastAction(latest, part.path, event.line, Action("unseen"), event)
