"""Where the user corrected the agent, and which of those corrections hold beyond the task."""

import re
from collections.abc import Iterator, Sequence

from retro_pipeline.core.file_kinds import is_a_test
from retro_pipeline.core.text import clip, sentence
from retro_pipeline.language.asks import ask_in
from retro_pipeline.language.preference_signals import typed_sentences
from retro_pipeline.language.speech_acts import ONLY_NOW, is_declaration, plain, stands_alone
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import LIKELY, Finding, Takeaway, code_edited, commonest_kinds

_THIS_NOT_THAT = re.compile(
    r"\buse (?!it|th(?:at|is|e)\b).{2,40}?(?: instead of| rather than|, not) (?!it|th(?:at|is))\S"
)


def find_corrections(thread: Sequence[Event]) -> Iterator[Finding]:
    """Yields the pushback that is near certain or came with a stop, and the calls that were stopped without a word."""
    stop: Event | None = None
    for event in thread:
        is_stop = event.status in ("rejected", "interrupted") or event.kind == "interrupt"
        has_gone_on = event.kind == "reply" or event.status in ("ok", "error")
        if has_gone_on or event.is_a_plan:
            yield from _unexplained(stop)
            stop = None
        elif is_stop:
            stop = stop or event
        if event.refusal or (event.kind == "prompt" and not event.is_a_plan):
            if event.pushback and (event.pushback.is_quotable or (stop and event.pushback.is_likely)):
                what = _stopped(stop) if stop else "pushed back"
                said = clip(event.refusal or event.text, 200)
                yield Finding(f"The user {what} and said: “{said}”", [stop or event, event])
            stop = None
    yield from _unexplained(stop)


def _stopped(stop: Event) -> str:
    return "interrupted the agent" if stop.kind == "interrupt" else f"stopped {stop.label}"


def _unexplained(stop: Event | None) -> Iterator[Finding]:
    # Approving a plan in a fresh context is logged as refusing it.
    if stop and stop.kind == "call" and stop.action != "plan":
        yield Finding(f"The user {_stopped(stop)} without saying why", [stop])


def standing_wishes(thread: Sequence[Event]) -> Iterator[Takeaway]:
    """Yields the corrections that are general or name a better way. Most others concern only the task at hand."""
    for event in thread:
        said = event.text if event.kind == "prompt" else event.refusal
        statements = typed_sentences(said) if said else ()
        for statement in statements if statements and not ONLY_NOW.search(plain(said)) else ():
            if is_declaration(statement):
                yield Takeaway(f"The user said: “{clip(statement, 300)}”", [event], 0.75, "process")
            elif event.refusal and stands_alone(statement) and _THIS_NOT_THAT.search(plain(statement)):
                yield Takeaway(f"The user refused a step and said: “{clip(statement, 300)}”", [event], 0.6, "process")


def things_asked_for(thread: Sequence[Event]) -> Iterator[Takeaway]:
    """Yields the common asks that followed the agent's edits, each as the rule that would have spared it."""
    for index, event in enumerate(thread):
        if not (event.pushback and event.pushback.is_likely):
            continue
        ask = ask_in(event.refusal or event.text, event.pushback.kind)
        kinds = commonest_kinds(one for one in code_edited(thread[:index]) if not is_a_test(one))
        if ask and ask.rule and kinds:
            yield Takeaway(sentence(ask.rule), [event], LIKELY, "process", file_kinds=kinds)
