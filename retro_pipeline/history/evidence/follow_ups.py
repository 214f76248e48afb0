"""Finds a transcript's follow-ups, each with what the agent said and did around it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.records.events import Events, FileEdit, ToolCall, Turn

_Event = TypeVar("_Event", Turn, ToolCall, FileEdit)
_WRAPS_UP = re.compile(r"git (?:add|commit|push|status)|gh pr create")
_SHORTEST_LINE = 12  # shorter ones are alike by chance


def follow_up_turns(events: Events, has_begun: bool = False) -> list[Turn]:
    """Returns what a person typed after the agent had begun. A session `has_begun` if it has an earlier transcript."""
    replies = [turn.line for turn in events.turns if turn.author == "agent"]
    began = 0 if has_begun else min([*replies[:1], *(call.line for call in events.calls[:1])], default=None)
    typed = (turn for turn in events.turns if turn.author == "person" and turn.kind != "plan")
    return [turn for turn in typed if began is not None and turn.line > began]


def follow_ups(events: Events, has_begun: bool = False) -> Iterator[FollowUp]:
    wanted = {turn.number for turn in follow_up_turns(events, has_begun)}
    typed = [turn for turn in events.turns if turn.author == "person"]
    bounds = [0.0, *(turn.number for turn in typed), float("inf")]
    asked = ["", *(turn.text for turn in typed)]
    said_before, edited_so_far, written_so_far = "", set[str](), set[str]()
    for earlier, turn, later, asked_before in zip(bounds, typed, bounds[2:], asked, strict=False):
        turns_before, turns_after = _around(events.turns, earlier, turn.number, later)
        calls_before, calls_after = _around(events.calls, earlier, turn.number, later)
        edits_before, edits_after = _around(events.edits, earlier, turn.number, later)
        before, after = ({edit.file for edit in own} for own in (edits_before, edits_after))
        said_before = next((one.text for one in reversed(turns_before) if one.author == "agent"), said_before)
        edited_so_far |= before
        written_so_far |= _lines(edit.added for edit in edits_before)
        if turn.number not in wanted:
            continue
        signs = {
            "refusal": turn.kind == "refusal",
            "stopped": any(one.kind == "interrupt" for one in turns_before[-2:])
            or any(call.status in ("rejected", "interrupted") for call in calls_before[-1:]),
            "edited before": before,
            "edited after": after,
            "edited ever": edited_so_far,
            "the same files again": before & after,
            "earlier files again": edited_so_far & after,
            "wraps up": calls_after and _WRAPS_UP.match(calls_after[0].target),
            "an error before": any(call.status == "error" for call in calls_before[-3:]),
            "an error after": any(call.status == "error" for call in calls_after[:3]),
        }
        facts = [name for name, holds in signs.items() if holds]
        facts += _rework(edits_before, edits_after, written_so_far)
        facts.append(f"last call {calls_before[-1].action if calls_before else None}")
        facts.append(f"next call {calls_after[0].action if calls_after else None}")
        replies = [one.text for one in turns_after if one.author == "agent"]
        yield FollowUp(turn.line, turn.text, said_before, replies, facts, asked_before)


def _rework(before: Sequence[FileEdit], after: Sequence[FileEdit], written_so_far: set[str]) -> list[str]:
    """Returns the ways in which the edits after a turn take back the agent's own earlier ones."""
    if not after:
        return []
    added_before, removed_before = _lines(edit.added for edit in before), _lines(edit.removed for edit in before)
    added, removed = _lines(edit.added for edit in after), _lines(edit.removed for edit in after)
    gone = removed - added
    signs = {
        "removes its last lines": gone & added_before,
        "removes its own lines": gone & written_so_far,
        "removes mostly its own lines": 2 * len(gone & written_so_far) > len(gone),
        "begins with its own lines": _lines([after[0].removed]) & written_so_far,
        "restores lines": (removed_before - added_before) & added,
        "only adds": not removed,
        "shrinks": len(gone) > len(added - removed),
    }
    return [name for name, holds in signs.items() if holds]


def _lines(texts: Iterable[str]) -> set[str]:
    return {line for text in texts for line in map(str.strip, text.splitlines()) if len(line) >= _SHORTEST_LINE}


def _around(
    events: Sequence[_Event], start: float, middle: int, end: float
) -> tuple[Sequence[_Event], Sequence[_Event]]:
    """Returns the events whose numbers lie between `start` and `middle`, and those between `middle` and `end`."""
    places = [bisect_left(events, at, key=attrgetter("number")) for at in (start + 0.5, middle, middle + 0.5, end)]
    return events[places[0] : places[1]], events[places[2] : places[3]]
