"""Puts a session and its turns into words, for the terminal and the page alike."""

from collections.abc import Iterator
from itertools import groupby

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, counted, listed, quoted, sentence
from retro_pipeline.metrics.trend_wording import dollars
from retro_pipeline.records.history import Session
from retro_pipeline.records.session_record import Verification
from retro_pipeline.reports.queries.session_story import Exchange, FileTotal, Story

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
_FILES_NAMED, _LONGEST_COURSE = 3, 3


def goal_of(session: Session) -> str:
    return (
        clip(session.intent, 200) if session.intent else "(no request of a person's)" if session.prompts == 0 else "–"
    )


def counts_of(session: Session, with_tokens: bool = False) -> Iterator[str]:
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


def describe_work(exchange: Exchange) -> str:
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


def describe_file(one: FileTotal) -> str:
    lines = [f"{sign}{count:,}" for sign, count in (("+", one.lines_added), ("−", one.lines_removed)) if count]
    return f"{one.file} ({', '.join([*lines, counted(one.edits, 'edit')])})"


def describe_costs(story: Story) -> Iterator[str]:
    session = story.session
    calls = [counted(session.tool_calls, "tool call")] if session.tool_calls else []
    subagents = [counted(story.subagents, "sub-agent")] if story.subagents else []
    if counts := [*counts_of(session, with_tokens=not story.models), *calls, *subagents]:
        yield ", ".join(counts)
    for one in story.models:
        yield (
            f"{one.model or 'An unnamed model'}: {counted(one.replies, 'reply', 'replies')}, "
            f"{one.output_tokens:,} tokens written, {one.input_tokens:,} read, "
            f"{one.cache_read_tokens:,} read from the cache and {one.cache_write_tokens:,} written to it; "
            + ("no known price" if one.cost_usd is None else f"{dollars(one.cost_usd)} at list price")
        )


def describe_outcome(session: Session) -> str:
    verification = f"; {_VERIFICATIONS[session.verification]}" if session.verification else ""
    return f"{session.outcome} {_SOURCES[session.outcome_source]}".strip() + f"{verification}."


def speaker_of(exchange: Exchange) -> str:
    """Says what a request is, unless it is a person's plain prompt."""
    return (
        "A program"
        if exchange.author == "program"
        else {"plan": "Plan", "refusal": "On refusing"}.get(exchange.kind, "")
    )


def pushback_label(exchange: Exchange) -> str:
    if not (found := exchange.pushback):
        return ""
    return f"{'pushback' if found.is_quotable else 'perhaps pushback'}: {str(found.kind).replace('_', ' ')}"
