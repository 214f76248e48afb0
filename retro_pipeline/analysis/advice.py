"""Whether a sentence gives advice, and whether that is concrete."""

import re

_VERBS = (
    "add apply ask avoid call change check clean commit copy create declare define delete document edit ensure fetch "
    "follow format give handle import include indent install keep list look make mock name open pass pin place prefer "
    "push put read rebase regenerate remove reply restart return review run search set skip sort start stop test "
    "treat try update use validate verify wait wrap write"
)
_DIRECTIVE = re.compile(
    r"\b(?:always|never|must|should|needs? to|ha(?:s|ve) to|do not|don't|instead|is required)\b"
    rf"|(?:^|[:;,.] | [-–—] )\W*(?:please |only )?(?:{'|'.join(_VERBS.split())})\b(?! (?:is|are|was|were)\b)"
    # Any other verb shows by the object that follows it.
    r"|^(?!(?:in|on|at|for|if|when|with|all|and|but|of|to|by|from|after|before|since|while|only|under|both|see)\b)"
    r"[a-z]+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly) (?:the |an? |all |every |each |`[^`]+`(?! (?:is|are|has)\b))"
    r"|(?:こと|ください|ないで|禁止|べき|必ず|必要|使う|する|しない|して)[。]?$|必ず|常に",
    re.IGNORECASE,
)
_PARTICULAR = re.compile(r"`[^`]+`|--[a-z]|\b\w+[_./]\w+|\b[A-Za-z][a-z]+[A-Z]\w+|\b[A-Z]{3,}\b|\d")


def is_directive(text: str) -> bool:
    return bool(_DIRECTIVE.search(text))


def names_a_particular(text: str) -> bool:
    """A command, a file, a name from the code or a number."""
    return bool(_PARTICULAR.search(text))
