"""Reads the commands and kinds of check that a phrase or a block of code says to run."""

import re

from retro_pipeline.rules.derivation.terms import Terms, commands_in, kind_of, list_of

HOOKS = "hooks"  # pre-commit's, named in plain words
_KINDS = {
    HOOKS: r"pre-commit(?: hooks?)?",
    "typecheck": r"type[- ]?check(?:s|er|ing)?|typing",
    "test": r"test suites?|tests?|specs",
    "lint": r"lint(?:ers?|ing|s)?",
    "format": r"(?:code is )?formatted|format(?:ters?|ting)?|fmt",
    "build": r"(?:(?:code|project|it) )?(?:builds?|compiles?)",
}
_RUN = (
    r"(?:(?:re-?run|run|running|execute|both|the|all|full|whole|entire|unit|existing|your|a"
    r"|relevant|affected|project's|related|local|complete) )*"
    rf"(?:(?:{'|'.join(_KINDS.values())})(?: (?:checks?|(?:the |your |all )?(?:code|changes|files)))?"
    r"(?: pass(?:es)?(?= [(]))?"
    rf"(?: (?:(?:with|using|via) {list_of('[CP][0-9]+')}|\({list_of('[CP][0-9]+')}\)))?"
    r"|[CP]\d+(?: \(C\d+\)| commands?| script)?|(?<=and )checks)"
)
_PASSES = (
    r"(?: (?:(?:must|should|needs? to|ha(?:s|ve) to) )?(?:all |both )?"
    r"(?:pass(?:es)?|succeeds?|be run|runs? clean|(?:is|are|be) (?:green|clean|passing)))"
)
_RUNS = re.compile(
    r"(?:(?:always|you|must|should|first|ensure|make sure|verify with|verify|confirm|check|that),? )*"
    r"(?:(?:(?:all|the|your|every|new) )*(?:code|changes?) (?:(?:must|should) )?pass(?:es)? )?"
    rf"(?P<runs>{list_of(rf'{_RUN}{_PASSES}?')})"
    r"(?: (?:first|again|in order|(?:from|at) (?:the )?(?:repo |repository |project )?root"
    r"|(?:on|over) (?:(?:the|all|any|your|changed|modified|touched|edited|affected) )+(?:files|code|changes|packages)"
    r"|with (?:no|zero) \w+|without (?:errors|warnings)"
    r"|(?:in|inside|from|using) (?:the|a|your) (?:venv|virtual ?env\w*)|each time|every time|once)){0,2}"
    r"(?:(?<=\d) to (?!.*\b(?:if|when|unless|or)\b)[a-z][^,]*)?(?:,? without (?:being|waiting to be) asked)?"
)
_ANNOUNCES = re.compile(
    r"(?:(?:always|you|must|should|ensure|make sure|run|execute|do|complete|verify|all|of|these|this|the"
    r"|following|below"
    r"|checks?|commands?|steps?|changes|code|validation|verification|validate|pass|passes|in|order|sequence|required"
    r"|mandatory|quality|gates?|checklist|that|full|suite|and|them),? ?)*"
)


def runs_in(phrase: str, terms: Terms) -> list[str]:
    """Returns the commands or kinds of check that a phrase says to run, if that is all that it says."""
    if not (found := _RUNS.fullmatch(phrase)) or re.search(r" or |\d \(C", found["runs"]):
        return []
    runs = []
    for part in re.finditer(_RUN, found["runs"]):
        written = terms.within(part[0])
        if any(kind_of(one) == "P" and not re.search(r"^\./|scripts?/|bin/|\.sh$", one) for one in written):
            return []
        kind = next((name for name, words in _KINDS.items() if re.search(rf"\b(?:{words})\b", part[0])), "")
        runs += [command for one in written for command in commands_in(one)] or [kind] * bool(kind)
    return runs


def announces_runs(phrase: str) -> bool:
    """Tells whether the phrase only points to the commands that follow, as "run these checks" does."""
    return bool(_ANNOUNCES.fullmatch(phrase))


def runs_in_code(code: str) -> list[str]:
    """Returns the commands of a code block, but those that a comment makes optional or a matter of choice."""
    runs: list[str] = []
    is_limited = False
    for line in (one.strip() for one in code.replace("\\\n", " ").split("\n")):
        comment = line.partition("#")[2].lower()
        limits = bool(
            re.search(r"\b(?:if|optional\w*|only|when|or|alternativ\w+|for (?!\w+ (?:errors|issues)))\b", comment)
        )
        if not line or line.startswith("#"):
            is_limited = limits
        elif re.match(r"(?:if|for|while) |.*<<", line):
            return []
        elif not (limits or is_limited):
            runs += [one for one in commands_in(line) if kind_of(one) in "CP" and "*" not in one]
    return runs
