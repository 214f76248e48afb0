"""Tells which lines of a call's output are one check's, and how much of the check's own output got through."""

import re
from collections import Counter, namedtuple
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.checks import Check
from retro_pipeline.core.diagnosis.exit_codes import ExitCodes, pipeline_after
from retro_pipeline.core.diagnosis.output_lines import line_count
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.lazy_re import lazy

View = namedtuple(
    "View",
    [
        "is_shown",  # some of it may be in the call's output
        "has_start",
        "has_end",
        "has_failures",  # no search has dropped the lines that tell of a failure
        "is_filtered",  # some lines may have been dropped
        "searches",  # for each search, words of which a line needs one to get through
    ],
    defaults=[()],
)

_HIDDEN = View(False, False, False, False, True)
_PASS_THROUGH = frozenset(
    "cat tee tee-object out-string out-host get-content type less more xcbeautify xcpretty tr cut".split()
)
_SEARCHES = frozenset("grep egrep rg select-string sls findstr".split())
_NUMBER = lazy(r"(?<![\w+])\d{1,9}\b|(?<=-n)\d{1,9}\b")
_OPTION = lazy(r"--?\w[\w=-]*|/\w")
_CLASS = lazy(r"\[[^\]]*\]|\\[a-z]")
_INVERTS = lazy(r"-[a-zA-Z]*v[a-zA-Z]*|--invert-match|-NotMatch|/[vV]")
_HIDES_LINES = lazy(r"-[a-zA-Z]*[clq][a-zA-Z]*\d*|--(?:count|quiet)")
_WITH_CONTEXT = lazy(r"-[a-zA-Z]*[ABC]\d*|-\d+|--(?:after-|before-)?context.*|-Context")
_LITERAL = lazy(r"[a-z]{2,}+(?![?*])")
_REACH, _LONGEST_SEARCH = 12, 300


def sections(checks: Sequence[Check], codes: ExitCodes) -> dict[Invocation, tuple[int, int]]:
    """Returns each check's range of lines, between the headings that the command echoes and its scripts' banners."""
    lines, printed, asked = codes.lines, Counter(codes.lines), Counter(codes.echoes.values())
    tasks = {check.step: check.task for check in checks if check.step.program in ("npm", "pnpm")}
    first = next(step for step in codes.steps if not step.is_set_up)
    marks, start = [(-1, 0)], 0
    for position, step in enumerate(codes.steps):
        text, found = codes.echoes.get(step), None
        if len(marks) > 2 * _REACH:
            break
        if text and printed[text] == asked[text] and step.branch is None:
            found = next((index for index in range(start, len(lines)) if lines[index] == text), None)
        elif (task := tasks.get(step)) and list(tasks.values()).count(task) == 1 and step is not first:
            banner = re.compile(rf"> \S+@\S* {re.escape(task)}(?: |$)")
            found = next((index for index in range(start, len(lines)) if banner.match(lines[index])), None)
        if found is not None:
            marks.append((position, found))
            start = found + 1
    return {
        check.step: (
            max(line for position, line in marks if position <= codes.position[check.step]),
            min((line for position, line in marks if position > codes.position[check.step]), default=len(lines)),
        )
        for check in checks
    }


def merges_stderr(step: Invocation) -> bool:
    return any(operator in ("2>&1", "&>", "&>>", "*>&1", "*>") for operator, _ in step.redirects)


def view_of(step: Invocation, codes: ExitCodes, lines: list[str], words_of_failure: set[str]) -> View:
    """Follows the output through pipes, and through a file that a later program shows."""
    filters = pipeline_after(step)
    last = filters[-1] if filters else step
    if files := [file for operator, file in last.redirects if file and operator[0] in ">1&*"]:
        later = codes.steps[codes.position[last] + 1 :][:_REACH]
        readers = [one for one in later if files[-1] in one.words[1:] and one.only_looks and one.program != "echo"]
        views = [_through([*filters, one, *pipeline_after(one)], lines, words_of_failure) for one in readers]
        view: View = max(views, key=lambda one: (one.has_end and one.has_failures, one.is_shown), default=_HIDDEN)
    else:
        view = _through(filters, lines, words_of_failure)
    if any(operator.startswith("2>") and file for operator, file in step.redirects):
        return view._replace(is_filtered=True)
    return view


def _through(filters: list[Invocation], lines: list[str], words_of_failure: set[str]) -> View:
    view = View(True, True, True, True, False)
    count = line_count(lines) if any(lines) else 0
    # Clients strip the empty lines at both ends, and npm puts some around its banner.
    margin = 4 if any(line.startswith("> ") for line in lines[:3]) else 2
    for index, one in enumerate(filters):
        program, arguments = one.program.lower(), " ".join(one.words[1:])
        if program in ("head", "tail", "select-object", "select") or "-tail" in arguments.lower():
            limit = int(number[0]) if (number := _NUMBER.search(arguments)) else 10
            # A search after the cut hides how many lines there were.
            is_searched = any(later.program not in _PASS_THROUGH for later in filters[index + 1 :])
            is_head = program == "head" or "-first" in arguments.lower()
            is_cut = count + (margin if is_head or not count else 1) >= limit or is_searched or "-c" in one.words
            if is_cut and is_head:
                view = view._replace(has_end=False)
            elif is_cut:
                view = view._replace(has_start=False)
        elif program in _SEARCHES:
            view = _searched(view, one, words_of_failure)
        elif program not in _PASS_THROUGH:
            view = view._replace(has_failures=False, is_filtered=True)
    return view


def _searched(view: View, search: Invocation, words_of_failure: set[str]) -> View:
    options = [word for word in search.words[1:] if _OPTION.fullmatch(word)]
    wanted = "|".join(word for word in search.words[1:] if word not in options and not word.isdigit())
    wanted = wanted[:_LONGEST_SEARCH].lower()
    view = view._replace(is_filtered=True)
    if any(_INVERTS.fullmatch(option) for option in options):
        keeps_failures = "fail" not in wanted and "error" not in wanted
        return view._replace(
            is_shown=view.is_shown and "pass" not in wanted, has_failures=view.has_failures and keeps_failures
        )
    if "grep" in search.program and any(_HIDES_LINES.fullmatch(option) for option in options):
        return _HIDDEN
    # The pattern itself is never run, since it could take any time.
    words = tuple(max(_LITERAL.findall(part), key=len, default="") for part in _CLASS.sub(".", wanted).split("|"))
    if not any(_WITH_CONTEXT.fullmatch(option) for option in options):
        view = view._replace(searches=(*view.searches, words))
    return view._replace(has_failures=view.has_failures and any(word in wanted for word in words_of_failure))


def lets_through(view: View, line: str) -> bool:
    """Tells whether the line could have come through the view."""
    return view.is_shown and all(any(word in line.lower() for word in words) for words in view.searches)
