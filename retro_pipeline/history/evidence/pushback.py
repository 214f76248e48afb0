"""Estimates which of a transcript's follow-ups are pushback, and what the answer to each of them cost."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from retro_pipeline.core.text import clip
from retro_pipeline.history.evidence.clock import ActiveClock
from retro_pipeline.history.evidence.follow_ups import follow_ups
from retro_pipeline.history.evidence.prices import Bill
from retro_pipeline.language.asks import ask_in, things_named
from retro_pipeline.language.preference_signals import typed_sentences
from retro_pipeline.records.events import Events
from retro_pipeline.records.pushback import FollowUpRecord
from retro_pipeline.records.session_record import FailureRecord

_LONGEST_QUOTE = 300
_FILES_OF_AN_ANSWER = 2
_FEWEST_CHARACTERS = 12  # a shorter turn, such as "no", names nothing that could be asked for again


def estimate_pushback(events: Events, has_begun: bool, clock: ActiveClock, bill: Bill) -> list[FollowUpRecord]:
    if not (found := list(follow_ups(events, has_begun))):
        return []
    from retro_pipeline.language.pushback.model import shipped_model  # it imports numpy

    call_lines = sorted(call.line for call in events.calls if call.tool)
    typed = [turn for turn in events.turns if turn.author == "person"]
    ends = {turn.line: (turn, later) for turn, later in zip(typed, [*typed[1:], None], strict=True)}
    records = []
    for follow_up, estimate in zip(found, shipped_model().estimate(found), strict=True):
        turn, later = ends[follow_up.line]
        end, last_minute = (later.line, clock.minute(later.at)) if later else (float("inf"), clock.minutes)
        named = {"kind": estimate.kind, "theme": estimate.theme} if estimate.is_pushback else {}
        records.append(
            FollowUpRecord(
                line=turn.line,
                probability=estimate.probability,
                is_pushback=estimate.is_pushback,
                is_quotable=estimate.is_quotable,
                tool_calls=bisect_right(call_lines, end) - bisect_right(call_lines, turn.line),
                minutes=round(max(0, last_minute - clock.minute(turn.at)), 2) if turn.at else 0,
                cost_usd=bill.between(turn.line, end),
                **named,
            )
        )
    return records


def asks_of(events: Events, estimates: Sequence[FollowUpRecord]) -> Iterator[FailureRecord]:
    """Yields as failures the pushbacks that other sessions may repeat: a common ask, or a few words of its own."""
    turns = {turn.line: turn for turn in events.turns if turn.author == "person"}
    edits = [(edit.line, edit.file) for edit in events.edits]
    for estimate in (one for one in estimates if one.is_likely):
        turn = turns[estimate.line]
        ask = ask_in(turn.text, estimate.kind)
        is_brief = _FEWEST_CHARACTERS <= len(turn.text) <= _LONGEST_QUOTE and typed_sentences(turn.text)
        end = min((line for line in turns if line > turn.line), default=float("inf"))
        if turn.text and (ask or is_brief):
            yield FailureRecord(
                description=clip(turn.text, _LONGEST_QUOTE),
                line=turn.line,
                occurred_at=turn.at,
                signature=ask.signature if ask else None,
                title=ask.title if ask else None,
                advice=ask.advice if ask else None,
                details=files_changed(edits, turn.line, end) if ask and ask.names_files else things_named(turn.text),
                retries=estimate.tool_calls,
                minutes=estimate.minutes,
                cost_usd=estimate.cost_usd,
                is_pushback=True,
                is_quotable=estimate.is_quotable,
            )


def files_changed(edits: Iterable[tuple[int, str]], after_line: int, before_line: float) -> list[str]:
    """Returns the names of the first few files that the agent changed in its answer to a turn.

    Each edit is its line and file. A name keeps its folder, since many files are called `index.ts`.
    """
    names = ("/".join(file.split("/")[-2:]) for line, file in edits if after_line < line < before_line)
    return list(dict.fromkeys(names))[:_FILES_OF_AN_ANSWER]
