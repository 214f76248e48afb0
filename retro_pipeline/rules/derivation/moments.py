"""Reads when something must have been run: before which event, and after a change to which files."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from retro_pipeline.rules.derivation.runs import HOOKS
from retro_pipeline.rules.derivation.scopes import LANGUAGES, Scope, files_named
from retro_pipeline.rules.derivation.terms import Terms, list_of

_SOME = r"(?:(?:an?|any|each|every|all|the|your|new|code|git) )*"
_WORK = (
    rf"{_SOME}(?:it|work|tasks?|changes?|code|features?|anything|something|implementation|turn|session|job|response"
    r"|control|results?|fix|edits)"
)
_DONE = r"(?:done|complete|completed|finished|ready)"
_PERSON = r"(?:me|us|the (?:user|human))"
_EVENTS = {
    "commit": rf"(?:(?:mak|creat|do|finaliz)\w* )?{_SOME}commit(?:s|t?ing)?(?: {_WORK})?",
    "push": rf"{_SOME}push(?:es|ing)?(?: {_WORK})?(?: to (?:the )?(?:remote|origin|github))?",
    "pull_request": (
        rf"(?:(?:open|creat|submitt?|rais|send|mak|fil)\w* (?:or updat\w+ )?)?{_SOME}(?:prs?|pull requests?)"
    ),
    "finish": (
        rf"(?:finish|complet|finaliz|end|conclud|wrap|submit|hand|return|deliver|yield|stop|respond|report)\w*"
        rf"(?: {_WORK})?(?:[ -](?:up|off|back|over)){{0,2}}(?: {_WORK})?(?: to {_PERSON})?"
        rf"|(?:call|mark|consider|declar|report|claim|say|tell)\w* (?:{_PERSON} )?(?:that )?(?:{_WORK}(?:'s)? )?"
        rf"(?:as |is |are |you(?:'re| are) )?(?:{_DONE}|completion|success)"
        rf"|(?:{_WORK} (?:is|are|can be) (?:considered )?|you(?:'re| are) ){_DONE}|task completion"
    ),
}
_EVENT = list_of(
    "|".join([*_EVENTS.values(), r"C\d+", r"merg(?:e|ing)", r"(?:requesting |asking for )?(?:a )?review"]), most=4
)
_YOU = r"(?:you(?:'re|'ve| are| have)? )?"
_CHANGES = rf"{_SOME}(?:series of |set of )?(?:code )?(?:changes?|edits?|modifications?)"
_BEFORE = (
    rf"(?:before|prior to) (?:you )?(?P<events>{_EVENT})"
    rf"(?: {_SOME}(?P<language>{'|'.join(LANGUAGES)}) (?:code|files|(?:code )?changes))?"
)
_AFTER = (
    rf"(?:after|whenever|when|once) {_YOU}(?:done|finish(?:ed|ing)?|complet(?:e|ing))(?: making)?"
    rf"(?: (?:with )?(?:a (?:series|set) of )?{_WORK})?|at the end of {_WORK}"
    rf"|(?P<link>after|whenever|when|if|for|(?:every|each|any) time) {_YOU}"
    rf"(?:(?:(?:mak\w+|made) )?{_CHANGES}(?: (?:to|in) (?P<to>[^,]+?))?"
    rf"|{list_of('(?:edit|modif|chang|writ|touch|updat|add)[a-z]*', most=3)} (?P<object>[^,]+?)"
    r"|(?P<subject>[^,]+?) (?:changes?|edits|(?:is|are) (?:changed|modified|edited)))"
)
_ITS_END = r"(?:,|(?= (?:always |you must )?(?:run|make sure|ensure)\b)|$) ?(?:and )?"
# Each may open or close its clause.
_BEFORES, _AFTERS = (
    (re.compile(rf"(?:always )?(?:{one}){_ITS_END}(?P<rest>.*)"), re.compile(rf"(?P<rest>.+?),? (?:and )?(?:{one})"))
    for one in (_BEFORE, _AFTER)
)
# Wordings in which the event comes first, and the runs are its condition.
_GATES = [
    re.compile(one)
    for one in (
        rf"never (?P<events>{_EVENT}) (?:without|until|unless|before) (?:first )?(?P<rest>.+?)(?: first)?",
        rf"never (?P<events>{_EVENT}) (?:with|if|while|when|that fails) (?:failing|broken) (?P<rest>tests)",
        rf"never (?P<events>{_EVENT}) (?:if|while|when) (?P<rest>.+) (?:fails?|(?:is|are) failing)",
        rf"never (?P<events>{_EVENT}) that (?:fails|(?:does not|doesn't)(?: pass)?) (?P<rest>.+)",
        rf"only (?P<events>{_EVENT}) (?:when|if|once|after) (?P<rest>.+)",
        rf"(?:all|every|each) (?P<events>{_EVENT}) must pass (?!.* before )(?P<rest>.+)",
        rf"(?P<events>){_WORK} (?:is not|isn't|are not) (?:considered )?{_DONE} (?:until|unless) (?P<rest>.+)",
    )
]
_TITLE = re.compile(
    r"(?:required )?pre-?(commit|push|pr) (?:checklist|checks|requirements|steps|verification|validation)"
    r"|definition of done"
)
_NO_CHECK = re.compile(r"git |gh |\S+ (?:run )?(?:dev|start|serve|watch)\b|.*--watch")


class Moment(NamedTuple):
    before: list[str]
    scope: Scope

    def check(self, runs: Sequence[str]) -> dict[str, Any] | None:
        hooks = "" if "commit" in self.before else "pre-commit run"  # a commit runs them itself, out of sight
        named = (hooks if one == HOOKS else one for one in runs)
        own = [*dict.fromkeys(one for one in named if one and not _NO_CHECK.match(one))]
        own = [one for one in own if self.scope or "install" not in one.split()]  # setting up is done once
        return {"shape": "required_runs", "runs": own, "before": self.before} | self.scope if own else None


def moment_in(clause: str, terms: Terms) -> tuple[Moment, str] | None:
    """Returns the moment that the phrases at the clause's ends set, and the rest of it."""
    if title := _TITLE.fullmatch(clause):
        return Moment(["pull_request" if title[1] == "pr" else title[1] or "finish"], {}), ""
    if not re.search(r"before|prior|after|when|until|must pass|^never|\b(?:if|for|once|time|end)\b", clause):
        return None
    before, rest = _without([*_GATES, *_BEFORES], clause)
    after, rest = _without(_AFTERS, rest)
    if after and not before:
        before, rest = _without(_BEFORES, rest)
    changed = after.get("to") or after.get("object") or after.get("subject") or before.get("language")
    scope = files_named(changed, terms) if changed else {}
    # "When editing Python, use it" tells how to work, and sets no moment.
    is_a_condition = not before and after.get("link") in ("when", "if", "for")
    is_vague = is_a_condition and not (scope and re.search(r"\brun\b|pass|^$", rest) and "when writing" not in clause)
    if scope is None or is_vague or not (before or after):
        return None
    return _moment(before.get("events"), scope, rest, terms)


def _without(phrase: Sequence[re.Pattern[str]], clause: str) -> tuple[dict[str, str], str]:
    """Returns the parts of the phrase, if the clause has it, and what is left of the clause."""
    found = next(filter(None, (one.fullmatch(clause) for one in phrase)), None)
    return (found.groupdict(), found["rest"]) if found else ({}, clause)


def _moment(named: str | None, scope: Scope, rest: str, terms: Terms) -> tuple[Moment, str] | None:
    events = " ".join([named or "finish", *terms.within(named)]).replace("gh pr create", "pr")
    before = [name for name, event in _EVENTS.items() if re.search(rf"\b(?:{event})\b", events)]
    if len(before) > 1 and re.search(r"submit|finaliz", events):  # these verbs belong to the other event
        before = [name for name in before if name != "finish"]
    return (Moment(before, scope), rest) if before else None
