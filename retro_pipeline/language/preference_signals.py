"""Finds preference signals in a user's message, by what it does and by where it stands. No model is needed."""

import re
from dataclasses import dataclass
from typing import Literal

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.language import speech_acts
from retro_pipeline.records.preferences import SignalKind, SignalRecord

Position = Literal["first", "after_reply", "after_interrupt", "refusal"]
# A longer message is a plan, a log or someone's review, pasted in.
_LONGEST_TYPED = 700
_LONGEST_STATEMENT, _MOST_OF_A_MESSAGE = 300, 3
_SHORT_ANSWER = 60
_FORMS: dict[SignalKind, re.Pattern[str]] = {
    "rejection": speech_acts.TAKES_BACK,
    "course_correction": speech_acts.REDIRECTS,
    "afterthought": speech_acts.REMINDS,
}


@dataclass(frozen=True)
class Message:
    text: str
    position: Position
    line: int = 1
    agent_said: str = ""  # last, since the message before
    agent_edited: bool = True  # since the message before

    @property
    def is_an_answer(self) -> bool:
        return self.position == "after_reply" and self.agent_said.rstrip(" \n*").endswith(("?", "？"))


def typed_sentences(text: str) -> list[str]:
    is_typed = len(text) <= _LONGEST_TYPED and not text.startswith("/") and "```" not in text
    return speech_acts.sentences(mask(text)) if is_typed else []


def detect(message: Message) -> list[SignalRecord]:
    """Returns the preference signals in one message of the user's.

    A plain instruction comes as a `repeated_specification`, which counts only if another session has given it.
    """
    if not (sentences := typed_sentences(message.text)):
        return []
    correction = _correction(message, sentences)
    kind: SignalKind = correction[0] if correction else "repeated_specification"
    declared = [one for one in sentences if speech_acts.is_declaration(one)]
    statements = declared or ([correction[1]] if correction else [])
    if not (statements or message.is_an_answer):
        statements = [one for one in sentences if speech_acts.is_instruction(one)]
    is_temporary = bool(statements and speech_acts.ONLY_NOW.search(speech_acts.plain(message.text)))
    return [
        SignalRecord(
            kind=kind,
            statement=clip(statement, _LONGEST_STATEMENT),
            line=message.line,
            explicit=bool(declared) and not is_temporary,
            temporary=is_temporary,
        )
        for statement in statements[:_MOST_OF_A_MESSAGE]
    ]


def _correction(message: Message, sentences: list[str]) -> tuple[SignalKind, str] | None:
    """Returns the kind of correction that the message makes, and the words that carry it."""
    if message.position == "first":
        return None
    whole = speech_acts.plain(message.text)
    plain = speech_acts.without_halts([speech_acts.plain(sentence) for sentence in sentences])
    forms = (
        (kind, sentence)
        for kind, form in _FORMS.items()
        if kind != "afterthought" or message.agent_edited
        for sentence, said in zip(sentences, plain, strict=True)
        if form.search(said)
    )
    found = next(forms, None)
    if message.position == "after_reply":
        # "No, use the other one instead" only answers a question that the agent has put.
        if not found or (message.is_an_answer and len(whole) < _SHORT_ANSWER):
            return None
    # Whoever stops the agent and then speaks is correcting it, unless they only ask what is going on or end it.
    elif not found and all(map(speech_acts.ASKS_FOR_FACTS.search, filter(None, plain))):
        return None
    if speech_acts.EXCUSES.search(whole):
        return None
    kind, words = found or ("course_correction", "")
    return "rejection" if message.position == "refusal" else kind, words if len(words) > 25 else " ".join(sentences)
