"""Reads clauses that require an option or a prefix, a text in new code, or an order of actions."""

import re
from typing import Any

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.rules.derivation.code import code_pattern
from retro_pipeline.rules.derivation.scopes import files_named
from retro_pipeline.rules.derivation.terms import Terms, commands_in, list_of

_A_FILE = r"(?:(?:an?|the|any|every|each|existing|relevant|target|whole|entire|full) )*files?(?: contents?)?"
_EDITING = list_of(r"(?:edit|modify|chang|writ|overwrit|touch)\w*(?: to)?|mak\w+ (?:any )?(?:changes|edits)(?: to)?")
_READS_FIRST = re.compile(
    rf"(?:always )?read (?:{_A_FILE} )?(?:first,? )?before (?:you )?{_EDITING}(?: it| them| {_A_FILE})?"
    rf"|(?:always )?before (?:you )?{_EDITING} {_A_FILE}, (?:always )?read (?:it|them)(?: first)?"
    rf"|never {_EDITING} {_A_FILE} "
    r"(?:without (?:first )?reading (?:it|them)|(?:that )?you have(?:n't| not) read)(?: first)?"
)
_MEANS = rf"(?:the )?(?P<means>{list_of(r'[OC][0-9]+')})(?: (?:flags?|options?|prefix))?(?: \((?P<alias>O\d+)\))?"
_TARGET = (
    rf"(?:(?:all|every|each|any|your|the|running|git|a) )*(?P<target>{list_of(r'C[0-9]+')}|commit\w*|push\w*|python)"
    r"(?: (?:commands?|scripts?|code|tests|tools?|invocations?|calls?|and|or))*"
)
_WITH_MEANS = [
    re.compile(one)
    for one in (
        rf"(?:always )?(?:(?:run|execute|invoke|call|prefix|use|sign|sign off) )?{_TARGET} "
        rf"(?:with|through|via|using) {_MEANS}",
        rf"(?:always )?(?:use|pass|add|include) {_MEANS} (?:to|with|for|on|when|before|to (?:run|execute)) {_TARGET}",
        rf"{_TARGET} (?:must|should) (?:always )?"
        rf"(?:use|have|include|go through|(?:be )?\w+(?: off)? (?:with|via|through)) {_MEANS}",
    )
]
_SIGNS_OFF = re.compile(
    r"(?:always )?sign[- ]off (?:on )?(?:(?:all|every|your) )*commits?(?: \(.*\))?"
    r"|(?:(?:all|every) )?commits? must be signed[- ]off(?: \(.*\))?"
)
_PYTHON = ["python", "python3", "pytest"]
_ALIASES = {"git commit": ["-s", "--signoff"]}
_TESTS = r"(?:(?:all|every|each|new|your|the|go|unit|top-level) )*(?:tests?|test functions?)(?: and subtests?)?"
_HAS = r"(?:use|call|add|include|have|contain|put|start with|begin with)"
_WITH_TEXT = [
    re.compile(one)
    for one in (
        rf"(?:always )?{_HAS} (?P<text>T\d+) (?:in|to|on|for|at the (?:top|start) of) (?P<place>.+)",
        rf"(?P<place>.+?) (?:must|should|needs? to) (?:always )?{_HAS} (?:an? |the )?(?P<text>T\d+)"
        r"(?: header| comment)?",
        r"(?:always )?(?:start|begin) (?P<place>.+) with (?P<text>T\d+)",
    )
]


def requirement(clause: str, terms: Terms) -> dict[str, Any] | None:
    if _READS_FIRST.fullmatch(clause):
        return {"shape": "action_order", "first": "read", "then": "edit"}
    if _SIGNS_OFF.fullmatch(clause):
        return _required(["git commit"], ["-s"], [])
    if found := next(filter(None, (one.fullmatch(clause) for one in _WITH_MEANS)), None):
        return _with_means(found, terms)
    found = re.fullmatch(r"always use (C\d+)(?: (?:to run|for)(?: all)? (?:commands|scripts|everything))?", clause)
    if found and re.fullmatch(r"(?:uv|poetry|pipenv|pdm) run", launcher := terms.within(found[1])[0]):
        return _required(_PYTHON, [], [launcher])
    if found := re.fullmatch(r"always use (C\d+)", clause):
        return _in_this_form(terms.within(found[1])[0])
    found = next(filter(None, (one.fullmatch(clause) for one in _WITH_TEXT)), None)
    return _with_text(found, terms) if found else None


def _with_means(found: re.Match[str], terms: Terms) -> dict[str, Any] | None:
    target = found["target"]
    commands = [command for one in terms.within(target) for command in commands_in(one)]
    commands = commands or (_PYTHON if target == "python" else ["git commit" if "commit" in target else "git push"])
    options, prefixes = terms.within(f"{found['means']} {found['alias']}", "O"), []
    for means in terms.within(found["means"], "C"):
        if means.startswith(f"{commands[0]} -"):
            return _in_this_form(means)
        prefix = re.sub(r"^(uv|poetry|pipenv|pdm)(?: run\b.*)?$", r"\1 run", means)
        if not any(step.launcher for step in invocations(f"{prefix} program")):
            return None
        prefixes.append(prefix)
    if " and " in found["means"]:
        return None  # a check is content with any one of its options
    return _required(commands, options, prefixes)


def _in_this_form(command: str) -> dict[str, Any] | None:
    """Reads "always use `git commit -s`", where the option or the launcher is the point."""
    patterns = commands_in(command)
    if len(patterns) != 1 or len(steps := invocations(patterns[0])) != 1:
        return None
    words, launcher = steps[0].words, steps[0].launcher
    options = [word for word in words if word.startswith("-") and word != "-m"]
    if launcher and not options:
        return _required([" ".join(words)], [], [" ".join(launcher)])
    if len(options) != 1 or "force" in options[0] or {*words[words.index(options[0]) + 1 :]} - {"-m", ".", "./..."}:
        return None
    return _required([" ".join(words[: words.index(options[0])])], options, [])


def _required(commands: list[str], options: list[str], prefixes: list[str]) -> dict[str, Any]:
    aliases = _ALIASES.get(commands[0], [])
    options = [*dict.fromkeys([*(one.split()[0] for one in options), *(aliases if {*options} & {*aliases} else [])])]
    return {"shape": "required_option", "commands": commands, "options": options, "prefixes": prefixes}


def _with_text(found: re.Match[str], terms: Terms) -> dict[str, Any] | None:
    text, place = code_pattern(terms.within(found["text"])[0]), found["place"]
    is_for_all = found[0].startswith("always") or bool(re.match(r"(?:all|every|each|new) ", place))
    if not text or not (is_for_all or text == "t.Parallel("):
        return None
    check = {"shape": "added_text", "must_have": [text]}
    if re.fullmatch(_TESTS, place):
        # Only for Go does the text tell how a test begins; elsewhere it is mostly one for the tests that need it.
        is_go = text.startswith("t.Parallel")
        return check | {"when_it_has": ["func Test*(t *testing.T)"], "files": ["*_test.go"]} if is_go else None
    scope = files_named(place, terms) if re.search(r"\b(?:files?|modules?)\b", place) else None
    if scope == {} and "__future__" in text:
        scope = {"files": ["*.py"]}
    return check | scope if scope and "files" in scope else None
