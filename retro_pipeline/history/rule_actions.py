"""Turns a session's stored events into the actions that the rules' evaluator follows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.rule_checks.evaluator import Action, Change, Evaluator, Occasion
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.history.evidence.unseen_checks import is_a_delegation
from retro_pipeline.records.events import UNDATED, Events, FileEdit, ToolCall, Turn

if TYPE_CHECKING:
    from retro_pipeline.core.rule_checks import Check

_TO_START = timedelta(seconds=10)  # a call that starts a sub-agent in the background ends before that begins
_JUDGE_ATTEMPTS = ("forbidden_command", "required_option", "action_order")
_NEED_A_READING = ("Edit", "MultiEdit", "Write")  # Claude Code refuses them for a file that it has not read
_COMMIT_MADE = re.compile(r"^\[[^\]\n]+ [0-9a-f]{7,}\] .*", re.MULTILINE)
_HOOK_RAN = re.compile(r"\.{5}(?:\(.*\))?Passed|husky|lefthook|lint-staged|[Rr]unning (?:\S+ )?pre-(?:commit|push)")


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
    """Yields each occasion in a session. A refused call is none, and a failed one only where trying is the fault."""
    evaluator = Evaluator(checks, tasks)
    for past in actions_of(parts):
        call = past.call
        has_worked = call is None or call.status == "ok"
        for occasion in evaluator.judge(past.action):
            shape = checks[occasion.key]["shape"]
            if has_worked or shape in _JUDGE_ATTEMPTS or (shape == "required_runs" and call and _has_committed(call)):
                is_unclear = call and (_hides_a_breach if occasion.followed else _casts_doubt_on_a_breach)(shape, call)
                yield past, occasion._replace(followed=None, detail="") if is_unclear else occasion
        evaluator.note(past.action, has_worked, call.exit_code if call else None, call.output if call else None)


def _has_committed(call: ToolCall) -> bool:
    """Tells whether a chain that failed got as far as its commit."""
    return bool(_COMMIT_MADE.search(call.output))


def _hides_a_breach(shape: str, call: ToolCall) -> bool:
    """Tells whether a failed patch may hide a breach.

    Only its first file is known, and the agent may not have read the others.
    """
    return shape == "action_order" and call.tool == "apply_patch" and call.status == "error"


def _casts_doubt_on_a_breach(shape: str, call: ToolCall) -> bool:
    """Tells whether the call's result shows that what seems to be missing may have been done out of sight."""
    if shape == "action_order":
        return call.status == "ok" and call.tool in _NEED_A_READING
    # One of git's hooks ran checks on the way, which may have been the required ones.
    return shape == "required_runs" and bool(_HOOK_RAN.search(_COMMIT_MADE.sub("", call.output)))


def actions_of(parts: Sequence[SessionPart]) -> list[PastAction]:
    """Returns the actions of all of a session's transcripts in the order of time."""
    starts = [times[0] for part in parts if part.is_a_subagents and (times := part.events.times)]
    return sorted((one for part in parts for one in _actions(part, starts)), key=lambda one: one.at)


def _actions(part: SessionPart, subagent_starts: Sequence[datetime]) -> Iterator[PastAction]:
    edits, latest = grouped_by(part.events.edits, "number"), UNDATED
    turns = [turn for turn in part.events.turns if turn.kind != "notice" or turn.text.startswith("<bash-input>")]
    both: list[Turn | ToolCall] = sorted([*turns, *part.events.calls], key=lambda one: one.number)
    for event, following in zip(both, [*both[1:], None], strict=True):
        latest = max(latest, event.at or latest)  # within a transcript, the order of its lines holds
        if isinstance(event, Turn):
            if event.author == "program" and event.text.startswith("<bash-input>"):  # the person ran a command
                yield PastAction(latest, part.path, event.line, Action("unseen"), None)
            ends_its_turn = following is None or (isinstance(following, Turn) and following.kind in ("prompt", "plan"))
            if event.kind == "reply" and ends_its_turn and not part.is_a_subagents:
                yield PastAction(latest, part.path, event.line, Action("finish", event.text), None)
        elif event.status not in ("rejected", "denied", "cancelled"):
            changes = [
                Change(one.file, one.added or None, _is_new(one, event), one.removed) for one in edits[event.number]
            ]
            if event.action == "edit" and event.status == "error" and event.target:
                changes = changes or [Change(event.target)]
            if event.action in ("shell", "edit", "read"):
                yield PastAction(latest, part.path, event.line, Action(event.action, event.target, changes), event)
            elif is_a_delegation(event) and not _is_in_sight(event, subagent_starts):
                yield PastAction(latest, part.path, event.line, Action("unseen"), event)


def _is_new(edit: FileEdit, call: ToolCall) -> bool | None:
    if edit.lines_removed or (edit.means == "tool" and call.tool != "Write"):
        return False
    return True if edit.means == "tool" else None  # a patch or a command that only adds may do so to any file


def _is_in_sight(delegation: ToolCall, subagent_starts: Sequence[datetime]) -> bool:
    """Tells whether the transcript of the sub-agent that the call started is there."""
    began, ended = delegation.at or UNDATED, delegation.ended_at or delegation.at or UNDATED
    return any(began <= start <= ended + _TO_START for start in subagent_starts)
