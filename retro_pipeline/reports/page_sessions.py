"""The sessions and their timelines as the page's script reads them, as many as there is room for."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from heapq import nlargest
from itertools import zip_longest
from pathlib import PurePath
from typing import Any

from retro_pipeline.core.printed_commands import from_home
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, counted, printable
from retro_pipeline.metrics.trend_wording import dollars
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.rules import RuleOccasion
from retro_pipeline.reports import session_wording as wording
from retro_pipeline.reports.audit_measures import describe_kept
from retro_pipeline.reports.filters import Located, place
from retro_pipeline.reports.queries.session_search import SORTS
from retro_pipeline.reports.queries.session_story import Exchange, Story, tell_stories
from retro_pipeline.store.store import Between, Store

_MOST_SESSIONS, _WORST_OF_EACH, _TOLD_AT_ONCE = 2000, 50, 150
_LISTS_SHARE = 0.4  # of the room; the timelines get the rest
_MOST_TURNS, _MOST_NOTES, _MOST_FILES = 300, 12, 15
_NOTE_LABELS = {"rejected": "refused", "interrupt": "stopped", "claim": "unbacked claim"}
_MARKDOWN_MARKS = re.compile(r"\*\*|^#+ |^```\w*", re.MULTILINE)  # they would fill a shortened reply
Json = dict[str, Any]


@dataclass(frozen=True)
class PageSessions:
    rows: list[str]  # each is JSON
    timelines: list[str]  # for the first rows


def gather_page_sessions(
    store: Store, zone: tzinfo, named: Collection[str], samples: Sequence[Sequence[Session]], room: int
) -> PageSessions:
    """Takes those that the page has `named` first, then the worst of the `samples`, then their latest.

    `room` is in bytes.
    """
    sessions = _by_importance(store, named, samples)[:_MOST_SESSIONS]
    ids = [one.session_id for one in sessions]
    failures = grouped_by(store.select(Failure, session_id=ids, origin="pushback"), "session_id")
    breaches = grouped_by(store.select(RuleOccasion, session_id=ids, followed=False, in_force=True), "session_id")
    subjects = defaultdict(set, {id_: {one.rule_id for one in own} for id_, own in breaches.items()})
    for session_id, pattern_id in store.values(Failure, "session_id pattern_id", session_id=ids):
        subjects[session_id].add(pattern_id)

    def timelines(count: int) -> Iterator[Json]:
        for start in range(0, count, _TOLD_AT_ONCE):
            for story in tell_stories(store, sessions[start : min(count, start + _TOLD_AT_ONCE)]):
                id_ = story.session.session_id
                yield _timeline(story, breaches[id_], failures[id_], zone)

    rows = _fitting(
        (_row(one, subjects[one.session_id] & {*named}, zone) for one in sessions), int(room * _LISTS_SHARE)
    )
    return PageSessions(rows, _fitting(timelines(len(rows)), room - sum(map(_size, rows))))


def _by_importance(store: Store, named: Collection[str], samples: Sequence[Sequence[Session]]) -> list[Session]:
    worst = [
        nlargest(_WORST_OF_EACH, filter(SORTS[key], samples[0]), key=lambda one: SORTS[key](one) or 0)
        for key in ("pushback", "cost", "lost")
    ]
    latest = store.select(Session, timestamp=Between(), order_by="-timestamp", limit=_MOST_SESSIONS)
    in_turn = (one for rank in zip_longest(*worst, latest, *map(reversed, samples[1:])) for one in rank if one)
    ordered = [*store.select(Session, session_id=list(named)), *in_turn]
    return list({one.session_id: one for one in ordered}.values())


def _size(text: str) -> int:
    return len(text.encode()) + 1


def _fitting(items: Iterator[Json], room: int) -> list[str]:
    texts = []
    for item in items:
        # Without any "<", no text can end the script element that holds it.
        text = json.dumps(_lean(item), ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
        if (room := room - _size(text)) < 0:
            break
        texts.append(text)
    return texts


def _lean(value: Any) -> Any:
    """Leaves out what is empty, and makes each text printable."""
    if isinstance(value, dict):
        return {key: _lean(one) for key, one in value.items() if one or one == 0}
    return [*map(_lean, value)] if isinstance(value, list) else printable(value) if isinstance(value, str) else value


def _time(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" if moment else ""


def _row(session: Session, subjects: set[str], zone: tzinfo) -> Json:
    is_judged = session.lines_kept is not None and bool(session.lines_written)
    return {
        "id": session.session_id,
        "at": _time(session.timestamp, zone),
        "goal": wording.goal_of(session) if session.intent or session.prompts == 0 else session.session_id,
        "outcome": "" if session.outcome == "unknown" else session.outcome,
        **{name: getattr(session, name) for name in ("project", "agent", "model", "person", "branch")},
        **{key: SORTS[key](session) for key in ("pushback", "cost", "errors", "minutes")},
        "price": "" if session.cost_usd is None else dollars(session.cost_usd),
        "lost": SORTS["lost"](session) if is_judged else None,
        "subjects": sorted(subjects),
    }


def _timeline(story: Story, breaches: Sequence[RuleOccasion], asks: Sequence[Failure], zone: tzinfo) -> Json:
    session, exchanges = story.session, story.exchanges[:_MOST_TURNS]
    left_out = len(story.exchanges) - len(exchanges)
    turns: list[Json] = []
    for exchange, later in zip_longest(exchanges, story.exchanges[1 : _MOST_TURNS + 1]):
        end = later.line if later and later.path == exchange.path else float("inf")
        is_first = not turns or turns[-1]["path"] != from_home(exchange.path)
        own = [
            one
            for one in breaches
            if one.path == exchange.path and (is_first or exchange.line <= one.line) and one.line < end
        ]
        ask = next((one.pattern_id for one in asks if (one.path, one.line) == (exchange.path, exchange.line)), None)
        turns.append(_turn(exchange, own, ask, zone, is_last=later is None))
    paths = [turn["path"] for turn in turns]
    for turn, earlier in zip(turns[1:], paths, strict=False):
        turn["path"] = "" if turn["path"] == earlier else turn["path"]
    elsewhere = [one for one in breaches if from_home(one.path) not in paths]
    others = [
        *(
            _note("failure", one.description, one.line, one.pattern_id) | _whereabouts(one)
            for one in story.other_failures
        ),
        *(_note("broken rule", one.detail, one.line, one.rule_id) | _whereabouts(one) for one in elsewhere),
    ]
    return {
        "ending": wording.describe_outcome(session),
        "gaps": [
            *filter(None, [story.gap]),
            *[f"Its last {counted(left_out, 'turn is', 'turns are')} left out."] * bool(left_out),
        ],
        "path": "" if turns else _whereabouts(session)["place"],
        "turns": turns,
        "notes": others[: 3 * _MOST_NOTES],
        "moreNotes": len(others[3 * _MOST_NOTES :]) or None,
        "lists": {
            "What it took": [*wording.describe_costs(story)],
            "What was kept": [describe_kept(story.kept)] if story.kept else [],
            "What it learned": [clip(one.insight, 300) for one in story.learnings],
            f"Changed {counted(len(story.files), 'file')}": [
                *map(wording.describe_file, story.files[:_MOST_FILES]),
                *[f"and {len(story.files) - _MOST_FILES:,} more"] * (len(story.files) > _MOST_FILES),
            ],
        },
    }


def _turn(exchange: Exchange, breaches: Sequence[RuleOccasion], ask: str | None, zone: tzinfo, is_last: bool) -> Json:
    notes = [
        _note(_NOTE_LABELS.get(one.kind, one.kind), one.text, one.line, one.pattern_id) for one in exchange.mishaps
    ]
    notes += [_note("broken rule", one.detail, one.line, one.rule_id) for one in breaches]
    notes.sort(key=lambda one: one["line"])
    return {
        "path": from_home(exchange.path),
        "line": exchange.line,
        "at": _time(exchange.at, zone),
        "speaker": wording.speaker_of(exchange),
        "request": clip(exchange.request, 400),
        "pushback": wording.pushback_label(exchange),
        "subject": ask,
        "work": wording.describe_work(exchange) if exchange.tool_calls else "",
        "calls": exchange.tool_calls,
        "cost": exchange.cost_usd and round(exchange.cost_usd, 2),
        "price": dollars(exchange.cost_usd) if exchange.cost_usd else "",
        "notes": notes[:_MOST_NOTES],
        "moreNotes": len(notes[_MOST_NOTES:]) or None,
        "reply": clip(_MARKDOWN_MARKS.sub("", exchange.reply[:800]), 400 if is_last else 160),
    }


def _note(kind: str, text: str, line: int, subject: str | None) -> Json:
    return {"kind": kind, "text": clip(text, 220), "line": line, "subject": subject}


def _whereabouts(row: Located) -> Json:
    return {"file": PurePath(row.path).name, "place": place(row).strip("`")}
