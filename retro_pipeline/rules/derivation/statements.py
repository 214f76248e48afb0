"""Derives one statement's check from its clauses and from what stands around it."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

from retro_pipeline.core.rule_checks.definition import validated
from retro_pipeline.rules.derivation.clauses import clauses_of, limits_only_itself, makes_an_exception, sets_a_condition
from retro_pipeline.rules.derivation.code import code_pattern
from retro_pipeline.rules.derivation.moments import Moment, moment_in
from retro_pipeline.rules.derivation.prohibitions import prohibition, sole_choice
from retro_pipeline.rules.derivation.requirements import requirement
from retro_pipeline.rules.derivation.runs import announces_runs, runs_in, runs_in_code
from retro_pipeline.rules.derivation.scopes import files_implied_by, scope_of
from retro_pipeline.rules.derivation.terms import Terms
from retro_pipeline.rules.derivation.unspaced import in_english

_LONGEST = 600
_UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]")
# Most sentences only describe, and are spared the grammar.
_MAY_BE_A_RULE = re.compile(
    r"(?i)\b(?:never|not|no|don.?t|avoid|always|must|should|needs?|uses?|prefer|before|prior|after|when|whenever|run"
    r"|call|include|import|install|read|stage|until|once|done"
    r"|instead|only|pass|add|prefix|sign|start|begin|with|forbidden|banned|prohibited|disallowed|off.limits|pre-?\w+)\b"
    r"|[\u2600-\U0001faff]"
)
_OF_MISTAKES = re.compile(r"(?i)mistakes|pitfalls|anti-?patterns|\bbad\b|よくある間違")
_OF_ONE_OCCASION = re.compile(r"(?i)\b(?:releas\w+|publishing|troubleshooting|upgrading|examples?|hotfix\w*)\b")
_FORBIDS_A_LIST = re.compile(
    r"(never (?:manually )?(?:edit|modify|touch|use|run))(?: (?:any of )?(?:these|the following)(?: \w+)?)?"
    r"(?: manually| directly| by hand)?"
)
_CROSSED_OUT = re.compile(r"^\W*[❌🚫⛔✗✘]\W*?(?=[\w`])(?!(?i:never|don'?t|do not|avoid|no)\b)")


class Context(NamedTuple):
    """What stands around a statement in its file."""

    above: tuple[str, ...] = ()  # the headings, the lead-in and the parent items, the outermost first
    previous: str = ""  # the sentence before it in its paragraph
    following: tuple[str, ...] = ()  # the sentences after it in its paragraph, and its section's exceptions
    items: tuple[str, ...] = ()  # the list that it leads to
    code: str = ""  # the block of commands that it leads to
    files: tuple[str, ...] = ()  # the paths to which the whole file is limited


def derive_check(text: str, context: Context | None = None) -> dict[str, Any] | None:
    """Returns the valid check that the sentence plainly states, or None."""
    return deepcopy(_derived(text, context or Context()))


@lru_cache(maxsize=8192)  # the versions of a file share most of their sentences
def _derived(text: str, context: Context) -> dict[str, Any] | None:
    if len(text) > _LONGEST or text.rstrip().endswith(("?", "？")):
        return None
    if not (_MAY_BE_A_RULE.search(text) or any(_MAY_BE_A_RULE.search(one) for one in context.above[-2:])):
        return None
    found = _Statement(_CROSSED_OUT.sub("Never ", text), context).check()
    try:
        return validated(found) if found else None
    except ValueError:
        return None  # as when it names more commands than a check may have


class _Statement:
    def __init__(self, text: str, context: Context) -> None:
        self._terms, self._context = Terms(), context
        self._clauses = self._read(text)

    def _read(self, text: str) -> list[str]:
        skeleton = self._terms.skeleton(text[:_LONGEST])
        return clauses_of(in_english(skeleton) if _UNSPACED.search(skeleton) else skeleton)

    def check(self) -> dict[str, Any] | None:
        found = [*self._checks_of_clauses()]
        if not found:
            return None
        at, check = found[0]
        for _, other in found[1:]:
            check = _joined(check, other)
        own = {index for index, _ in found}
        others = [clause for index, clause in enumerate(self._clauses) if index not in own]
        later = [clause for one in self._context.following for clause in self._read(one)]
        # A later sentence that opens with "if" mostly says what to do when the command fails.
        limits = [one for one in [*others, *later] if makes_an_exception(one) and (one in others or one[:3] != "if ")]
        if "must_not_have" in check:
            limits = [one for one in limits if one in others or not limits_only_itself(one)]
        if limits and not (check := self._with_exceptions(check, limits, later)):
            return None
        return self._within(
            check, [*(one for text in self._context.above for one in self._read(text)), *self._clauses[:at]]
        )

    def _checks_of_clauses(self) -> Iterator[tuple[int, dict[str, Any]]]:
        clauses, terms, context = self._clauses, self._terms, self._context
        if runs := self._required_runs():
            yield runs
            return
        if any(map(_OF_MISTAKES.search, context.above)) and not any(one.startswith("never") for one in clauses):
            return  # it may be the mistake as well as its cure
        if clauses and context.items and (lead := _FORBIDS_A_LIST.fullmatch(clauses[-1])):
            listed = [one for item in context.items for one in self._read(item)[:1] if re.fullmatch(r"[COPT]\d+", one)]
            clauses = [*clauses[:-1], f"{lead[1]} {', '.join(listed)}".strip()]
        if not any(re.search(r"[COPT]\d|^never|\bread\b|sign|stage", one) for one in clauses):
            return
        has_found, before, after = False, self._read(context.previous), self._read("".join(context.following[:1]))
        for at, clause in enumerate(clauses):
            if at and re.match(r"not [COT]\d", clause):
                clause = f"{clauses[at - 1]}, {clause}"
            check = prohibition(clause, [*before, *clauses[:at]], [*clauses, *after, *before], terms)
            if check := check or requirement(clause, terms):
                has_found = True
                yield at, check
        if not (has_found or any(prohibition(one, [], [], terms) for one in [*before, *after])):
            yield from ((at, check) for at, one in enumerate(clauses) if (check := sole_choice(one, terms)))

    def _required_runs(self) -> tuple[int, dict[str, Any]] | None:
        """Returns the check for commands that must be run, with the index of its clause.

        When they must be run may be said in that clause, in one before it, or above the statement.
        """
        terms, context = self._terms, self._context
        moment = self._moment_above()
        for at, clause in enumerate(self._clauses):
            own = moment_in(clause, terms)
            moment, rest = own or (moment, clause)
            if not moment or (not (runs := runs_in(rest, terms)) and not announces_runs(rest)):
                # Anything else between a moment and a command is a label, unless it is a whole thought.
                if own or len(clause.split()) > 3:
                    moment = None
                continue
            following = [one for later in self._clauses[at + 1 :][:1] if "C" in later for one in runs_in(later, terms)]
            if not terms.within(rest):  # the commands that follow say what "the tests" are
                runs = following or (self._runs_below() if own or not runs or context.code else []) or runs
            if check := moment.check(runs):
                return at, check
        return None

    def _moment_above(self) -> Moment | None:
        """Returns the moment that the nearest heading or lead-in names, skipping those that only say "run
        these".
        """
        for text in reversed(self._context.above):
            clauses = self._read(text)
            for found in filter(None, (moment_in(one, self._terms) for one in clauses)):
                return found[0] if announces_runs(found[1]) else None
            if not all(map(announces_runs, clauses)):
                break
        return None

    def _runs_below(self) -> list[str]:
        runs = runs_in_code(self._context.code)
        for clauses in map(self._read, self._context.items):
            if not any(sets_a_condition(one) or makes_an_exception(one) for one in clauses):
                named = [found for one in clauses[:2] if (found := runs_in(one, self._terms))]
                runs += max(named, key=lambda one: " " in one[0], default=[])
        return runs

    def _with_exceptions(self, check: dict[str, Any], limits: list[str], later: list[str]) -> dict[str, Any]:
        """Adds a statement's exceptions to its check, or returns an empty check if they cannot be expressed.

        Only a check that new code must have a text can express one, by the calls that the exception names.
        """
        named = self._terms.within(" ".join([*limits, *later]), "T") if "when_it_has" in check else []
        unless = [one for one in map(code_pattern, named) if one and one not in check["must_have"]]
        return check | {"unless": [*dict.fromkeys(unless)]} if unless else {}

    def _within(self, check: dict[str, Any], titles: list[str]) -> dict[str, Any] | None:
        """Applies the headings and labels above a rule. One that sets a condition that no check can see voids it."""
        has_files = check["shape"] in ("added_text", "required_runs", "action_order")
        if check["shape"] != "protected_path" and any(map(_OF_ONE_OCCASION.search, self._context.above[-1:])):
            return None
        for title in titles:
            if check["shape"] == "required_runs" and (moment := moment_in(title, self._terms)):
                check = moment[0].scope | check
            elif sets_a_condition(title) or makes_an_exception(title):
                place = re.sub(r"^when (?:writing|editing|working (?:in|on|with)) ", "in ", title)
                if not has_files or (scope := scope_of(place, self._terms)) is None:
                    return None
                check = scope | {key: value for key, value in check.items() if value}
        if check["shape"] == "added_text" and not (check.get("files") or check.get("except_files")):
            check["files"] = next(filter(None, map(files_implied_by, reversed(titles[-2:]))), [])
        if has_files and (limit := self._context.files):
            own = check.get("files") or []
            folders = [one for one in limit if one.endswith("/")]
            check["files"] = [f"{folder}**/{one}" for folder in folders for one in own] or own or [*limit]
        return check


def _joined(check: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Joins two prohibitions of one sentence. Of two checks that cannot be one, the first stands."""
    lists = ("commands", "instead") if check["shape"] == "forbidden_command" else ("must_not_have",)
    if lists[0] not in check or any(check.get(key) != other.get(key) for key in {*check, *other} - {*lists}):
        return check
    return check | {key: [*dict.fromkeys([*check[key], *other[key]])] for key in lists}
