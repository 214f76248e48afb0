"""Where the user corrected the agent, and which of those corrections hold beyond the task."""

import re
from collections.abc import Iterator, Sequence

from retro_pipeline.analysts.context import Event
from retro_pipeline.analysts.findings import Finding, Takeaway
from retro_pipeline.core.text import clip

# A longer message is a plan, a log or someone's review, pasted in.
_LONGEST_TYPED = 700
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|[.!?](?=\S))+[.!?。！？]*")
_LEAD = r"^(?:(?:and|also|but|no|ok|okay|please|just|so|oh|btw|remember|note|from now on)\b[,:]? )*"
_STANDING = re.compile(
    rf"{_LEAD}(?:(?:you|we) (?:should|must|need to) |let's )?(?:always|never(?! mind)|don't ever|do not ever) \w"
    rf"|{_LEAD}(?:we|i) (?:(?:always|never|generally|usually) (?:use|want|run|put|keep|commit|push)|don't use|prefer)\b"
    r"|\b(?:from now on|going forward|as a rule|in general,|next time,)|^in (?:the )?future,? (?:please|use|do|run)"
    r"|\b(?:should|use|please|make sure|prefer)\b.*\b(?:wherever|whenever|where possible|every time|each time)\b"
    r"|(?:いつも|必ず|今後|これから|常に|二度と).*(?:して|ください|こと|ないで|使って)"
)
_THIS_NOT_THAT = re.compile(
    r"\buse (?!it|th(?:at|is|e)\b).{2,40}?(?: instead of| rather than|, not) (?!it|th(?:at|is))\S"
)
_ONLY_NOW = re.compile(r"\b(?:this time|for now|just this once|here only)\b|今回")
_NEEDS_ITS_CONTEXT = re.compile(r"\b(?:do|did|doing) (?:it|that|this|so)\b")


def find_corrections(thread: Sequence[Event]) -> Iterator[Finding]:
    """Refusals and interrupts, with what the user said then."""
    told: set[int] = set()
    for index, event in enumerate(thread):
        if event.status not in ("rejected", "interrupted") and event.kind != "interrupt":
            continue
        answer = event if event.refusal else _next_prompt(thread[index + 1 :])
        if answer and answer.number in told:
            continue
        what = "interrupted the agent" if event.kind == "interrupt" else f"stopped {event.label}"
        if answer and not answer.text.startswith("Implement the following plan"):
            told.add(answer.number)
            yield Finding(f"The user {what} and said: “{clip(event.refusal or answer.text, 200)}”", [event, answer])
        # Approving a plan in a fresh context is logged as refusing it.
        elif event.action != "plan" and event.kind == "call":
            yield Finding(f"The user {what} without saying why", [event])


def _next_prompt(later: Sequence[Event]) -> Event | None:
    """Unless the agent went on by itself first."""
    for event in later:
        if event.kind == "prompt":
            return event
        if event.kind == "reply" or event.status in ("ok", "error"):
            break
    return None


def standing_wishes(thread: Sequence[Event]) -> Iterator[Takeaway]:
    """Most corrections are about the task at hand. Worth keeping is one that is general, or names a better way."""
    for event in thread:
        said = event.text if event.kind == "prompt" else event.refusal
        if len(said) > _LONGEST_TYPED or said.startswith("/") or "```" in said:
            continue
        for statement in map(str.strip, _SENTENCE.findall(said)):
            plain = statement.lower().replace("’", "'")
            is_own_thought = not (plain.endswith(("?", "？")) or _NEEDS_ITS_CONTEXT.search(plain))
            if _ONLY_NOW.search(said.lower()):
                break
            if is_own_thought and _STANDING.search(plain):
                yield Takeaway(f"The user said: “{clip(statement, 300)}”", [event], 0.75, "process")
            elif is_own_thought and event.refusal and _THIS_NOT_THAT.search(plain):
                yield Takeaway(f"The user refused a step and said: “{clip(statement, 300)}”", [event], 0.6, "process")
