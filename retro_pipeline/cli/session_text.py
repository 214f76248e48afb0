"""Words a list of sessions, and one session's story, for the terminal."""

import re
from collections.abc import Sequence
from datetime import tzinfo

from retro_pipeline.cli.terminal import Paragraph, say
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, counted
from retro_pipeline.reports.audit_measures import describe_kept
from retro_pipeline.reports.filters import place
from retro_pipeline.reports.queries.session_search import Found
from retro_pipeline.reports.queries.session_story import Exchange, Story
from retro_pipeline.reports.session_wording import (
    counts_of,
    describe_costs,
    describe_file,
    describe_outcome,
    describe_work,
    goal_of,
    pushback_label,
    speaker_of,
)

# The first group of a UUID of version 7 is its time, which sessions of the same minute share.
_UUID_START = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7[0-9a-f]{3}-\S{17}$)|[0-9a-f]{8}(?=-\S{27}$)")
_FILES_LISTED, _MISHAPS_LISTED = 10, 5


def print_sessions(
    found: Sequence[Found], limit: int, sort: str, zone: tzinfo, is_narrowed: bool, command: Commands
) -> None:
    if not found:
        say("No session matches." if is_narrowed else "No session is stored yet.")
        return
    several_projects = len({one.session.project for one in found}) > 1
    for one in found[:limit]:
        session = one.session
        short_id = start[0] if (start := _UUID_START.match(session.session_id)) else session.session_id
        Paragraph(goal_of(session), lead=short_id, most_lines=1).print()
        who = [session.project if several_projects else None, session.person, session.model or session.agent]
        facts = [f"{session.timestamp.astimezone(zone):%Y-%m-%d %H:%M}", *filter(None, who)]
        outcome = [] if session.outcome == "unknown" else [session.outcome]
        say(" · ".join([*facts, *outcome, *counts_of(session, with_tokens=sort == "tokens")]), indent=2, style="dim")
        if one.match:
            Paragraph(f"“{one.match}”", bullet="  ", most_lines=1).print()
    more = f"{limit:,} of " if len(found) > limit else ""
    hint = " --limit lists more." if more else ""
    say(f"\n{more}{counted(len(found), 'session')}.{hint} {command('show ID')} tells one's story.")


def print_story(story: Story, zone: tzinfo) -> None:
    session = story.session
    say(session.session_id, lead="Session")
    who = (session.project, session.person, session.agent, session.branch and f"branch {session.branch}")
    say(" · ".join([f"{session.timestamp.astimezone(zone):%Y-%m-%d %H:%M}", *filter(None, who)]))
    if session.intent:
        say(session.intent, lead="Goal:")
    say(describe_outcome(session), lead="Outcome:")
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
    _print_list(f"Changed {counted(len(story.files), 'file')}", [*map(describe_file, story.files)], _FILES_LISTED)
    _print_list("Kept", [describe_kept(story.kept)] if story.kept else [])
    _print_list("It took", [*describe_costs(story)])


def _print_exchange(exchange: Exchange, zone: tzinfo, is_last: bool) -> None:
    at = f"{exchange.at.astimezone(zone):%H:%M}, " if exchange.at else ""
    opening = f"{speaker}: " if (speaker := speaker_of(exchange)) else ""
    mark = f" [{label}]" if (label := pushback_label(exchange)) else ""
    say(f"{opening}“{clip(exchange.request, 300)}”{mark}", lead=f"\n{at}line {exchange.line}:")
    if exchange.tool_calls:
        say(describe_work(exchange), indent=2)
    for mishap in exchange.mishaps[:_MISHAPS_LISTED]:
        Paragraph(clip(mishap.text, 200), bullet="  ! ", tail=f"(line {mishap.line})").print()
    if len(exchange.mishaps) > _MISHAPS_LISTED:
        say(f"! and {len(exchange.mishaps) - _MISHAPS_LISTED:,} more", indent=2)
    if exchange.reply:
        say(f"Agent: “{clip(exchange.reply, 400 if is_last else 140)}”", indent=2, style="dim")


def _print_list(title: str, lines: Sequence[str], most: int | None = None) -> None:
    if lines:
        say(lead=f"\n{title}")
        for line in lines[:most]:
            Paragraph(line, bullet="- ").print()
        if most and len(lines) > most:
            say(f"- and {len(lines) - most:,} more")
