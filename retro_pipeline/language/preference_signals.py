"""Finds preference signals in a user's message: declarations and instructions by their form, and corrections as the
model of pushback has found them."""

from dataclasses import dataclass

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.language import speech_acts
from retro_pipeline.records.preferences import SignalKind, SignalRecord
from retro_pipeline.records.pushback import FollowUpRecord

# A longer message is a plan, a log or someone's review, pasted in.
_LONGEST_TYPED = 700
_LONGEST_STATEMENT, _MOST_OF_A_MESSAGE = 300, 3


@dataclass(frozen=True)
class Message:
    text: str
    line: int = 1
    correction: SignalKind | None = None
    is_an_answer: bool = False  # to a question of the agent's


def correction_kind(estimate: FollowUpRecord, is_refusal: bool) -> SignalKind | None:
    """Returns the kind of preference signal that a turn of pushback is, if any.

    A report of a fault or a reviewer's finding is pushback too, but says nothing of how the person likes to work.
    """
    if not estimate.is_pushback:
        return None
    if is_refusal or (estimate.kind, estimate.theme) == ("correction", "overreach"):
        return "rejection"
    if estimate.kind == "omission":
        return "afterthought"
    return "course_correction" if estimate.kind == "correction" else None


def typed_sentences(text: str) -> list[str]:
    is_typed = len(text) <= _LONGEST_TYPED and not text.startswith("/") and "```" not in text
    return speech_acts.sentences(mask(text)) if is_typed else []


def detect(message: Message) -> list[SignalRecord]:
    """Returns the preference signals in one message of the user's.

    A plain instruction comes as a `repeated_specification`, which counts only if another session has given it.
    """
    if not (sentences := typed_sentences(message.text)):
        return []
    declared = [one for one in sentences if speech_acts.is_declaration(one)]
    statements = declared or ([" ".join(sentences)] if message.correction else [])
    if not (statements or message.is_an_answer):
        statements = [one for one in sentences if speech_acts.is_instruction(one)]
    is_temporary = bool(statements and speech_acts.ONLY_NOW.search(speech_acts.plain(message.text)))
    return [
        SignalRecord(
            kind=message.correction or "repeated_specification",
            statement=clip(statement, _LONGEST_STATEMENT),
            line=message.line,
            explicit=bool(declared) and not is_temporary,
            temporary=is_temporary,
        )
        for statement in statements[:_MOST_OF_A_MESSAGE]
    ]
