"""Words a list of sessions, and one session's story, for the terminal."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import groupby

from retro_pipeline.cli.terminal import Paragraph, say
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, counted, listed, quoted, sentence
from retro_pipeline.metrics.trend_wording import dollars
from retro_pipeline.records.history import Session
from retro_pipeline.records.session_record import Verification
from retro_pipeline.reports.audit_measures import describe_kept
from retro_pipeline.reports.filters import place
from retro_pipeline.reports.queries.session_search import Found
from retro_pipeline.reports.queries.session_story import Exchange, FileTotal, Story

# The first group of a UUID of version 7 is its time, which sessions of the same minute share.
_UUID_START = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7[0-9a-f]{3}-\S{17}$)|[0-9a-f]{8}(?=-\S{27}$)")
_VERIFICATIONS: dict[Verification, str] = {
    "passed": "the last test or build passed",
    "failed": "the last test or build failed",
    "changed_since": "code changed after the last test or build",
    "unknown": "the result of the last test or build is not known",
    "not_run": "no test or build is known to have checked its changes",
}
_VERDICTS = {
    "tests_failed": "failed",
    "lint_findings": "had findings",
    "compile_error": "did not compile",
    "could_not_run": "could not run",
    "unknown": "had no clear result",
}
_SOURCES = {"reported": "as reported", "evidence": "by its transcript", "model": "as a model judged it", None: ""}
_FILES_NAMED, _FILES_LISTED, _MISHAPS_LISTED, _LONGEST_COURSE = 3, 10, 5, 3


def print_sessions(found: Sequence[Found], limit: int, sort: str, zone: tzinfo, is_narrowed: bool) -> None:
    if not found:
        say("No session matches." if is_narrowed else "No session is stored yet.")
        return
    several_projects = len({one.session.project for one in found}) > 1
    for one in found[:limit]:
        session = one.session
        short_id = start[0] if (start := _UUID_START.match(session.session_id)) else session.session_id
        Paragraph(_goal(session), lead=short_id, most_lines=1).print()
        who = [session.project if several_projects else None, session.person, session.model or session.agent]
        facts = [f"{session.timestamp.astimezone(zone):%Y-%m-%d %H:%M}", *filter(None, who)]
        outcome = [] if session.outcome == "unknown" else [session.outcome]
        say(" · ".join([*facts, *outcome, *_counts(session, with_tokens=sort == "tokens")]), indent=2, style="dim")
        if one.match:
            Paragraph(f"“{one.match}”", bullet="  ", most_lines=1).print()
    more = f"{limit:,} of " if len(found) > limit else ""
    hint = " --limit lists more." if more else ""
    say(f"\n{more}{counted(len(found), 'session')}.{hint} `retro show ID` tells one's story.")


def _goal(session: Session) -> str:
    return (
        clip(session.intent, 200) if session.intent else "(no request of a person's)" if session.prompts == 0 else "–"
    )


def _counts(session: Session, with_tokens: bool = False) -> Iterator[str]:
    if session.active_minutes:
        yield f"{session.active_minutes:,.0f} min" if session.active_minutes >= 1 else "under 1 min"
    if session.cost_usd:
        yield dollars(session.cost_usd)
    if session.lines_kept is not None and session.lines_written:
        yield f"kept {session.lines_kept:,} of {counted(session.lines_written, 'line')}"
    counts = {
        "output token": session.output_tokens if with_tokens else None,
        "prompt": session.prompts,
        "pushback": session.pushbacks,
        "unbacked claim": session.unbacked_claims,
        "tool error": session.tool_errors,
        "denial": session.denials,
        "stop": session.stops,
    }
    yield from (counted(count, noun) for noun, count in counts.items() if count)


def print_story(story: Story, zone: tzinfo) -> None:
    session = story.session
    say(session.session_id, lead="Session")
    who = (session.project, session.person, session.agent, session.branch and f"branch {session.branch}")
    say(" · ".join([f"{session.timestamp.astimezone(zone):%Y-%m-%d %H:%M}", *filter(None, who)]))
    if session.intent:
        say(session.intent, lead="Goal:")
    verification = f"; {_VERIFICATIONS[session.verification]}" if session.verification else ""
    say(f"{session.outcome} {_SOURCES[session.outcome_source]}".strip() + f"{verification}.", lead="Outcome:")
    if story.gap:
        say(story.gap)
    for path, exchanges in grouped_by(story.exchanges, "path").items():
        say(path, lead="\nTranscript", wrap=False)
        for exchange in exchanges:
            _print_exchange(exchange, zone, is_last=exchange is story.exchanges[-1])
    _print_list(
        "Other failures" if story.exchanges else "Failures",
        [f"{clip(one.description, 300)} ({place(one)})" for one in story.other_failures],
    )
    _print_list("Learned", [clip(one.insight, 300) for one in story.learnings])
    _print_list(f"Changed {counted(len(story.files), 'file')}", [*map(_file_line, story.files)], _FILES_LISTED)
    _print_list("Kept", [describe_kept(story.kept)] if story.kept else [])
    _print_list("It took", [*_costs(story)])


def _print_exchange(exchange: Exchange, zone: tzinfo, is_last: bool) -> None:
    at = f"{exchange.at.astimezone(zone):%H:%M}, " if exchange.at else ""
    kinds = {"plan": "Plan: ", "refusal": "On refusing: "}
    opening = "A program: " if exchange.author == "program" else kinds.get(exchange.kind, "")
    mark = ""
    if found := exchange.pushback:
        mark = f" [{'pushback' if found.is_quotable else 'perhaps pushback'}: {str(found.kind).replace('_', ' ')}]"
    say(f"{opening}“{clip(exchange.request, 300)}”{mark}", lead=f"\n{at}line {exchange.line}:")
    if exchange.tool_calls:
        say(_work_done(exchange), indent=2)
    for mishap in exchange.mishaps[:_MISHAPS_LISTED]:
        Paragraph(clip(mishap.text, 200), bullet="  ! ", tail=f"(line {mishap.line})").print()
    if len(exchange.mishaps) > _MISHAPS_LISTED:
        say(f"! and {len(exchange.mishaps) - _MISHAPS_LISTED:,} more", indent=2)
    if exchange.reply:
        say(f"Agent: “{clip(exchange.reply, 400 if is_last else 140)}”", indent=2, style="dim")


def _work_done(exchange: Exchange) -> str:
    names = list(dict.fromkeys(file.rpartition("/")[2] for file in exchange.files))
    more = [f"{len(names) - _FILES_NAMED:,} more"] if len(names) > _FILES_NAMED else []
    parts = [
        counted(exchange.tool_calls, "call") + (f", changing {listed([*names[:_FILES_NAMED], *more])}" * bool(names))
    ]
    for name, runs in grouped_by(exchange.checks, "name").items():
        courses = [_course(verdict, len(list(same))) for verdict, same in groupby(run.verdict for run in runs)]
        told = (
            courses if len(courses) <= _LONGEST_COURSE else [f"ran {len(runs) - 1} times", _course(runs[-1].verdict, 1)]
        )
        parts.append(f"{quoted(name)} {', then '.join(told)}")
    return " ".join(map(sentence, parts))


def _course(verdict: str, times: int) -> str:
    word = _VERDICTS.get(verdict, verdict)
    return f"{word} {times} times" if times > 1 else word


def _file_line(one: FileTotal) -> str:
    lines = [f"{sign}{count:,}" for sign, count in (("+", one.lines_added), ("−", one.lines_removed)) if count]
    return f"{one.file} ({', '.join([*lines, counted(one.edits, 'edit')])})"


def _costs(story: Story) -> Iterator[str]:
    session = story.session
    calls = [counted(session.tool_calls, "tool call")] if session.tool_calls else []
    subagents = [counted(story.subagents, "sub-agent")] if story.subagents else []
    if counts := [*_counts(session, with_tokens=not story.models), *calls, *subagents]:
        yield ", ".join(counts)
    for one in story.models:
        yield (
            f"{one.model or 'An unnamed model'}: {counted(one.replies, 'reply', 'replies')}, "
            f"{one.output_tokens:,} tokens written, {one.input_tokens:,} read, "
            f"{one.cache_read_tokens:,} read from the cache and {one.cache_write_tokens:,} written to it; "
            + ("no known price" if one.cost_usd is None else f"{dollars(one.cost_usd)} at list price")
        )


def _print_list(title: str, lines: Sequence[str], most: int | None = None) -> None:
    if lines:
        say(lead=f"\n{title}")
        for line in lines[:most]:
            Paragraph(line, bullet="- ").print()
        if most and len(lines) > most:
            say(f"- and {len(lines) - most:,} more")
