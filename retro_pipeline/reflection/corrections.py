"""Where the user corrected the agent, and which of those corrections hold beyond the task."""

import re
from collections.abc import Iterator, Sequence

from retro_pipeline.core.limits import MOST_FAILURES_STUDIED
from retro_pipeline.core.text import clip
from retro_pipeline.language.preference_signals import typed_sentences
from retro_pipeline.language.speech_acts import EXCUSES, ONLY_NOW, is_declaration, plain, stands_alone
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import Finding, Takeaway

_THIS_NOT_THAT = re.compile(
    r"\buse (?!it|th(?:at|is|e)\b).{2,40}?(?: instead of| rather than|, not) (?!it|th(?:at|is))\S"
)


def find_corrections(thread: Sequence[Event]) -> Iterator[Finding]:
    """Yields refusals and interrupts, with what the user said then."""
    told: set[int] = set()
    stops = [
        (index, event)
        for index, event in enumerate(thread)
        if event.status in ("rejected", "interrupted") or event.kind == "interrupt"
    ]
    for index, event in stops[:MOST_FAILURES_STUDIED]:
        answer = event if event.refusal else _next_prompt(thread[index + 1 :])
        if answer and answer.number in told:
            continue
        if answer and EXCUSES.search(plain(event.refusal or answer.text)):
            continue  # it was a slip of the user's
        what = "interrupted the agent" if event.kind == "interrupt" else f"stopped {event.label}"
        if answer and not answer.is_a_plan:
            told.add(answer.number)
            yield Finding(f"The user {what} and said: “{clip(event.refusal or answer.text, 200)}”", [event, answer])
        # Approving a plan in a fresh context is logged as refusing it.
        elif event.action != "plan" and event.kind == "call":
            yield Finding(f"The user {what} without saying why", [event])


def _next_prompt(later: Sequence[Event]) -> Event | None:
    """Returns the user's next prompt, unless the agent went on by itself first."""
    for event in later:
        if event.kind == "prompt":
            return event
        if event.kind == "reply" or event.status in ("ok", "error"):
            break
    return None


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
