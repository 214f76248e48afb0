"""Checks a model's reply against the session, and adds what holds to the evidence."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any

from pydantic import ValidationError

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, counted, sentence
from retro_pipeline.language.copied_text import borrowed_from_tools
from retro_pipeline.language.preference_signals import typed_sentences
from retro_pipeline.language.speech_acts import ONLY_NOW, is_declaration, plain
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.reflections import Cause, Insight
from retro_pipeline.records.retrospection import WrittenSignal
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import ExecutionAnalysis, Finding, Takeaway
from retro_pipeline.reflection.prompt import SECTIONS, SIGNALS, Question

_LONGEST_CLAIM, _MOST_SIGNALS = 500, 12
# Both are under the default threshold of auto-apply: a model's word alone puts nothing before the agent.
_BORNE_OUT, _ASSERTED = 0.7, 0.5
_FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)*%?")
_MARKUP = re.compile(r"<[^>]*>")


def is_an_answer(reply: Any) -> bool:
    return isinstance(reply, dict) and any(isinstance(reply.get(name), list) for name in (*SECTIONS, SIGNALS))


def add_claims(analysis: ExecutionAnalysis, question: Question, reply: dict[str, Any]) -> None:
    given = {name: items if isinstance(items := reply.get(name), list) else [] for name in SECTIONS}
    figures = set(_FIGURE.findall(unescape(_MARKUP.sub(" ", question.text.rpartition("</session>")[0]))))
    kept = {name: list(_supported(items, question, figures)) for name, items in given.items()}
    kept["causes"] = [one for one in kept["causes"] if any(event.has_failed for event in one.events)]
    if dropped := sum(len(given[name]) - len(kept[name]) for name in SECTIONS):
        analysis.note = (
            f"{counted(dropped, 'claim')} of the model's cited no real event, or gave a figure of its own, and "
            f"{'was' if dropped == 1 else 'were'} dropped."
        )
    analysis.successes += kept["what_worked"]
    analysis.failures += kept["what_didnt_work"]
    main_path = analysis.context.timeline[0].path
    analysis.insights = [Insight(content=one.cited(main_path), confidence=_confidence(one)) for one in kept["insights"]]
    for one in kept["causes"]:
        failed = next(event for event in one.events if event.has_failed)
        analysis.causes.append(Cause(path=failed.path, line=failed.line, cause=one.content))
    analysis.signals = list(_signals(reply.get(SIGNALS), question, figures, main_path))
    advice = [*kept["learnings"], *kept["recommendations"]]
    flags = borrowed_from_tools([one.content for one in advice], _who_said_what(analysis.context.timeline))
    borrowed = {one.content for one, flag in zip(advice, flags, strict=True) if flag}
    analysis.recommendations = [one.content for one in kept["recommendations"] if one.content not in borrowed]
    analysis.takeaways = [
        Takeaway(one.content, one.events, _confidence(one), "understanding", one.content in borrowed, True)
        for one in kept["learnings"]
    ]


def _supported(items: Sequence[Any], question: Question, figures: set[str]) -> Iterator[Finding]:
    for item in items:
        text, cited = (item.get("text"), item.get("events")) if isinstance(item, dict) else (None, None)
        if not (isinstance(text, str) and text.strip() and isinstance(cited, list)):
            continue
        ids = dict.fromkeys(f"e{str(one).strip().removeprefix('e')}" for one in cited)
        events = [question.events[id_] for id_ in ids if id_ in question.events]
        if events and figures.issuperset(_FIGURE.findall(text)):
            yield Finding(sentence(clip(mask(text), _LONGEST_CLAIM)), events)


def _signals(items: Any, question: Question, figures: set[str], main_path: str) -> Iterator[SignalRecord]:
    """Yields the model's preference signals that cite something the user typed.

    The user's words decide whether each is lasting or temporary.
    """
    for item in items[:_MOST_SIGNALS] if isinstance(items, list) else ():
        for claim in _supported([item], question, figures):
            typed = [one for one in claim.events if one.path == main_path and (one.kind == "prompt" or one.refusal)]
            with suppress(ValidationError, IndexError):
                said = typed[0].refusal or typed[0].text
                written = WrittenSignal.model_validate(item | {"statement": claim.content})
                is_temporary = bool(ONLY_NOW.search(plain(said)))
                yield SignalRecord(
                    **written.model_dump(include={"kind", "cluster", "topic", "statement"}),
                    line=typed[0].line,
                    explicit=not is_temporary and any(map(is_declaration, typed_sentences(said))),
                    temporary=is_temporary,
                )


def _confidence(claim: Finding) -> float:
    """Returns a claim's confidence: higher if it rests on the user's words, or on a failure and a later success."""
    failed = [event.number for event in claim.events if event.has_failed]
    was_fixed = failed and any(event.has_worked and event.number > min(failed) for event in claim.events)
    return _BORNE_OUT if was_fixed or any(one.kind == "prompt" or one.refusal for one in claim.events) else _ASSERTED


def _who_said_what(timeline: Sequence[Event]) -> Iterator[tuple[str, str]]:
    for event in timeline:
        yield "person" if event.kind == "prompt" else "agent", event.text
        yield from (("tool", event.output), ("person", event.refusal))
