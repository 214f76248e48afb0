"""Reads what must be run before a commit, a push, a pull request or the end of the work."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from retro_pipeline.rules.derivation.scopes import Scope, files_named
from retro_pipeline.rules.derivation.terms import Terms, commands_in, kind_of, list_of

_SOME = r"(?:(?:an?|any|each|every|all|the|your|new|code|git) )*"
_WORK = rf"{_SOME}(?:it|work|tasks?|changes?|code|features?|anything|something|implementation|turn|session|job)"
_DONE = r"(?:done|complete|completed|finished|ready)"
_EVENTS = {
    "commit": rf"(?:(?:mak|creat)\w+ )?{_SOME}commit(?:s|t?ing)?(?: {_WORK})?",
    "push": rf"{_SOME}push(?:es|ing)?(?: {_WORK})?(?: to (?:the )?(?:remote|origin|github))?",
    "pull_request": rf"(?:(?:open|creat|submitt?|rais|send|mak)\w* )?{_SOME}(?:prs?|pull requests?)",
    "finish": (
        rf"(?:finish|complet|finaliz|end|conclud|wrapping up|submit|hand(?:ing)? (?:off|back|over))\w*(?: {_WORK})?"
        rf"|(?:call|mark|consider|declar|report|claim|say)\w* (?:{_WORK} )?(?:as |is |you(?:'re| are) )?"
        rf"(?:{_DONE}|completion|success)"
        rf"|(?:{_WORK} is (?:considered )?|you(?:'re| are) ){_DONE}"
    ),
}
_EVENT = list_of(
    "|".join([*_EVENTS.values(), r"C\d+", r"merg(?:e|ing)", r"(?:requesting |asking for )?(?:a )?review"]), most=4
)
_BEFORE = rf"(?:before|prior to) (?:you )?(?P<events>{_EVENT})"
_AFTER = (
    rf"(?:after|whenever|when(?= you(?:'re| are) done| you finish| done| finished)) (?:you(?:'re|'ve| are| have)? )?"
    rf"(?:(?:done|finish|finished|finishing|completing)(?: making)?(?: (?:with )?(?:a (?:series|set) of )?{_WORK})?"
    rf"|(?:(?:mak\w+|made) )?{_SOME}(?:series of |set of )?(?:code )?(?:changes?|edits?|modifications?)"
    r"(?: (?:to|in) (?P<changed>[^,]+?))?"
    r"|(?:edit|modify|chang|writ|touch|updat)\w* (?P<edited>[^,]+?))"
)
_MOMENT = rf"(?:{_AFTER}(?:,? and)? )?{_BEFORE}|{_AFTER.replace('?P<', '?P<only_')}"
_OPENS = re.compile(rf"(?:always )?(?:{_MOMENT})(?:,|(?= (?:always |you must )?run\b)|$) ?(?P<rest>.*)")
_CLOSES = re.compile(rf"(?P<rest>.+?),? (?:{_MOMENT})")
_NOT_WITHOUT = re.compile(
    rf"never (?P<events>{_EVENT}) (?:(?:without|until|unless|before) (?:first )?(?P<rest>.+?)(?: first)?"
    r"|(?:with|if|while|when|that fails) (?:failing |broken )(?P<failing>tests)|(?:if|while|when) "
    r"(?P<fails>.+) (?:fails?|(?:is|are) failing))"
)
_TITLE = re.compile(
    r"(?:required )?pre-?(commit|push|pr) (?:checklist|checks|requirements|steps|verification|validation)"
)
_KINDS = {
    "typecheck": r"type[- ]?check(?:s|er|ing)?",
    "test": r"test suite|tests?",
    "lint": r"lint(?:ers?|ing|s)?",
    "format": r"format(?:ters?|ting)?|fmt",
    "build": r"build|compile",
}
_RUN = (
    r"(?:(?:run|running|execute|both|the|all|full|whole|entire|unit|existing|your|a|relevant|affected|project's) )*"
    rf"(?:(?:{'|'.join(_KINDS.values())})(?: (?:checks?|(?:the |your |all )?(?:code|changes|files)))?"
    r"(?: pass(?:es)?(?= [(]))?"
    rf"(?: (?:(?:with|using|via) {list_of('[CP][0-9]+')}|\({list_of('[CP][0-9]+')}\)))?|[CP]\d+(?: \(C\d+\))?)"
)
_PASSES = (
    r"(?: (?:(?:must|should|needs? to|ha(?:s|ve) to) )?(?:all |both )?"
    r"(?:pass(?:es)?|succeeds?|be run|(?:is|are|be) (?:green|clean|passing)))"
)
_RUNS = re.compile(
    r"(?:(?:always|you|must|should|first|ensure|make sure|verify with|verify|confirm|check|that|use),? )*"
    r"(?:(?:(?:all|the|your|every|new) )*(?:code|changes?) (?:(?:must|should) )?pass(?:es)? )?"
    rf"(?P<runs>{list_of(rf'{_RUN}{_PASSES}?')})"
    r"(?: (?:first|again|in order|(?:from|at) (?:the )?(?:repo |repository |project )?root"
    r"|on (?:(?:the|all|any|your|changed|modified|touched|edited) )+(?:files|code|changes)"
    r"|with (?:no|zero) \w+|without (?:errors|warnings)))?(?:,? without being asked)?"
)
_ANNOUNCES = re.compile(
    r"(?:(?:always|you|must|should|ensure|make sure|run|execute|do|complete|verify|all|of|these|this|the"
    r"|following|below"
    r"|checks?|commands?|steps?|changes|code|validation|verification|validate|pass|passes|in|order|required"
    r"|mandatory|quality|gates?|checklist|that|full|suite|and|them),? ?)*"
)
_NO_CHECK = re.compile(r"git |gh |\S+ (?:run )?(?:dev|start|serve|watch)\b|.*--watch")


class Moment(NamedTuple):
    before: list[str]
    scope: Scope

    def check(self, runs: Sequence[str]) -> dict[str, Any] | None:
        own = [*dict.fromkeys(one for one in runs if not _NO_CHECK.match(one))]
        return {"shape": "required_runs", "runs": own, "before": self.before} | self.scope if own else None


def moment_in(clause: str, terms: Terms) -> tuple[Moment, str] | None:
    """Returns the moment with which the clause opens or closes, and the rest of it."""
    if title := _TITLE.fullmatch(clause):
        return Moment(["pull_request" if title[1] == "pr" else title[1]], {}), ""
    if not re.search(r"before|prior|after|when|^never", clause):
        return None
    if not (found := _NOT_WITHOUT.fullmatch(clause) or _OPENS.fullmatch(clause) or _CLOSES.fullmatch(clause)):
        return None
    parts = found.groupdict()
    events = " ".join([parts["events"] or "finish", *terms.within(parts["events"])]).replace("gh pr create", "pr")
    before = [name for name, event in _EVENTS.items() if re.search(rf"\b(?:{event})\b", events)]
    before = [name for name in before if name != "finish" or "submit" not in events or len(before) == 1]
    changed = next(filter(None, map(parts.get, ("changed", "edited", "only_changed", "only_edited"))), None)
    scope = files_named(changed, terms) if changed else {}
    rest = parts["rest"] or parts.get("failing") or parts.get("fails") or ""
    return (Moment(before, scope), rest) if before and scope is not None else None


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
