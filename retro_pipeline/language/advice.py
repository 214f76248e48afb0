"""Tells whether a sentence gives advice, and whether that is concrete."""

import re

_VERBS = (
    "add apply ask avoid call change check clean commit copy create declare define delete disable document edit enable "
    "cache ensure fetch limit lock log retry "
    "follow format give handle import include indent install keep list look make mock name open pass pin place prefer "
    "push put read rebase regenerate remove reply restart return review run search set skip sort split start stop "
    "test treat try update use validate verify wait wrap write"
)
_DIRECTIVE = re.compile(
    r"\b(?:always|never|must|should|needs? to|ha(?:s|ve) to|do not|don't|is required)\b"
    r"|\b(?:to fix|prefer|better|ground truth|source of truth)\b|^(?:when|after|before)\b[^,]+,"
    rf"|(?:^|[:;,.] | [-–—] )\W*(?:please |only )?(?:{'|'.join(_VERBS.split())})\b(?! (?:is|are|was|were)\b)"
    # Any other verb shows by the object that follows it.
    r"|^(?!(?:in|on|at|for|if|when|with|all|and|but|of|to|by|from|after|before|since|while|only|under|both|see)\b)"
    r"[a-z]+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly) (?:the |an? |all |every |each |`[^`]+`(?! (?:is|are|has)\b))"
    r"|(?:こと|ください|ないで?|禁止|べき|必要|して|(?<![でま])す|[うくむぶ]|(?<![あい])る)(?:。|$)|必ず|常に",
    re.IGNORECASE,
)
_TELLS_OF_ONE_CASE = re.compile(
    r"^(?:initially|at first)\b|\bthe (?:\w+ )?(?:implementation|function|code|solution)\b"
    r".{0,60} (?:is|was) (?:incorrect|wrong)",
    re.IGNORECASE,
)
_PARTICULAR = re.compile(r"`[^`]+`|--[a-z]|\b\w+[_./]\w+|\b[A-Za-z][a-z]+[A-Z]\w+|\b[A-Z]{3,}\b|\d")


def is_directive(text: str) -> bool:
    return bool(_DIRECTIVE.search(text))


def names_a_particular(text: str) -> bool:
    """Tells whether the text names a command, a file, an identifier or a number."""
    return bool(_PARTICULAR.search(text))


def tells_of_one_case(text: str) -> bool:
    """Tells whether the text reports a single event, whatever advice it also holds."""
    return bool(_TELLS_OF_ONE_CASE.search(text))


def tagged_parts(observation: str) -> dict[str, str]:
    """Returns each tagged part of the text, keyed by its tag in lower case."""
    _, *parts = re.split(r"\[([A-Za-z_]+)\]:?", observation)
    return {tag.lower(): text.strip() for tag, text in zip(parts[::2], parts[1::2], strict=True)}
