"""Pairs an error with what fixed it, where that would spare a later session the error."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import PurePosixPath, PureWindowsPath

from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.limits import MOST_FAILURES_STUDIED
from retro_pipeline.core.text import listed, quoted
from retro_pipeline.history.evidence.failures import missing_file
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import LIKELY, PROVEN, Takeaway
from retro_pipeline.reflection.working_commands import (
    LONGEST_COMMAND,
    MOST_NEW_WORDS,
    REACH,
    options_of,
    working_command,
)

_IN_MANY_FOLDERS = frozenset(
    "index main mod lib __init__ types utils util common config client README package page route setup models".split()
)
_INSTALLS = re.compile(r"\b(?:install|(?:uv|yarn|pnpm|apk|poetry) add|npm i)\b")
_OUR_OWN = re.compile(r"\bretro(?:-hook)? ")

_Rule = Callable[[Event, Sequence[Event], Sequence[Event]], Takeaway | None]


def lasting_fixes(thread: Sequence[Event], met_elsewhere: Collection[str]) -> Iterator[Takeaway]:
    """Yields the fixes that would spare a later session an error.

    Slips such as editing an unread file are left out: the client's own message says all there is to say.
    `met_elsewhere` are the titles of the errors that other sessions have had.
    """
    steps = [event for event in thread if event.kind in ("call", "prompt")]
    failed = [(index, one) for index, one in enumerate(steps) if one.has_failed and not _OUR_OWN.search(one.text)]
    for index, event in failed[:MOST_FAILURES_STUDIED]:
        rule = _RULES.get(event.signature.partition("|")[0], working_command)
        if not (found := rule(event, steps[:index], steps[index + 1 :])):
            continue
        # That something is not there, with no way round it, is worth knowing only if it is tried again.
        is_dead_end = rule in (_refused_option, _missing_program, _not_available) and not found.events[1:]
        is_repeated = is_dead_end and sum(one.signature == event.signature for one in steps) > 1
        if not is_dead_end or is_repeated or (event.diagnosis and event.diagnosis.title in met_elsewhere):
            yield found


def _is_in_project(path: str) -> bool:
    return bool(path) and not (path.startswith(("/", "~", "..")) or PureWindowsPath(path).is_absolute())


def _real_path(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    wrong = missing_file(event.diagnosis) if event.action == "shell" and event.diagnosis else event.text
    if not _is_in_project(wrong) or any(one.has_worked and one.text == wrong for one in later):
        return None  # it was made later
    if any(one.kind == "prompt" and "/".join(PurePosixPath(wrong).parts[-2:]) in one.text for one in before):
        return None  # it was the user's slip, which the agent has no cause to repeat
    guess = PurePosixPath(wrong.replace("\\", "/"))
    known = {one.text for one in before if one.has_worked}
    for one in (one for one in later[:REACH] if one.has_worked and one.action in ("read", "search", "shell")):
        if event.action == "shell" and re.search(r"\bcd ", event.text + one.text):
            continue
        for name in re.findall(r"[\w./@-]+", one.text) if one.action == "shell" else [one.text]:
            path = PurePosixPath(name.replace("\\", "/"))
            is_that_file = guess.parent.name in path.parts or guess.stem not in _IN_MANY_FOLDERS
            # A bare name in a command, or a part of the guess, is rather seen from another folder.
            is_from_elsewhere = one.action == "shell" and wrong.endswith(f"/{name}")
            has_moved = path.name == guess.name and is_that_file and name not in known and not is_from_elsewhere
            has_other_ending = (path.parent, path.stem) == (guess.parent, guess.stem)
            if path != guess and _is_in_project(name) and (has_moved or has_other_ending):
                content = f"There is no {quoted(wrong)}; it is {quoted(name)}."
                return Takeaway(content, [event, one], LIKELY, "understanding")
    return None


def _steps_named(event: Event, name: str | None) -> list[Invocation]:
    return [step for step in event.steps if step.name == name]


def _refused_option(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    option, name = event.signature.rpartition("|")[2], event.diagnosis.subject if event.diagnosis else None
    refused = next((step for step in _steps_named(event, name) if option in options_of(step)), None)
    # The project's own program is what is being changed, so what it refuses today says nothing of tomorrow.
    if not refused or "/" in refused.words[0] or re.fullmatch(r"(?:go|cargo) run.*|python[\d.]*|node", refused.name):
        return None
    tries = [(one, step) for one in later if one.has_worked for step in _steps_named(one, name)]
    if any(option in options_of(step) for _, step in tries):
        return None
    fact = f"{quoted(refused.name)} refuses the option {quoted(option)} here"
    if tries and tries[0][0] is event.recovered_by:
        added = [quoted(word) for word in sorted(options_of(tries[0][1]) - options_of(refused))]
        is_a_swap = added and len(tries[0][1].words) == len(refused.words)
        way = f"it worked with {listed(added)} in its place" if is_a_swap else "it worked without it"
        return Takeaway(f"{fact}; {way}.", [event, tries[0][0]], PROVEN, "process")
    return Takeaway(f"{fact}.", [event], LIKELY, "process")


def _missing_program(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    program = event.signature.partition("|")[2]
    if not any(step.program == program for step in event.steps):
        return None  # a script's, or a stray word
    commands = [one for one in later if one.has_worked and one.action == "shell"]
    essence = _essence(event.text)
    if any(_INSTALLS.search(one.text) or (program in one.text and _essence(one.text) == essence) for one in commands):
        return working_command(event, before, later)  # it is there now
    ours = re.findall(r"[^\s()]+", event.text)
    for one in (one for one in commands if one in later[:REACH]):
        theirs = re.findall(r"[^\s()]+", one.text)
        new, gone = [word for word in theirs if word not in ours], [word for word in ours if word not in theirs]
        # The same program under another name, as `python3` or `.venv/bin/python`, or in another environment.
        is_renamed = gone == [program] and bool(new) and _is_named_alike(program, new[0])
        is_wrapped = not gone and any(step.program == program for step in one.steps)
        if (is_renamed or is_wrapped) and 0 < len(new) <= MOST_NEW_WORDS:
            way = " ".join([*new, *([] if gone else [program])])
            shown = way if way in one.text else one.text
            content = f"{quoted(program)} is not on the path here; {quoted(shown)} works."
            return Takeaway(content, [event, one], PROVEN, "process")
    if any(_steps_named(one, program) for one in commands):
        return None
    return Takeaway(f"{quoted(program)} is not on the path here.", [event], LIKELY, "process")


def _is_named_alike(program: str, other: str) -> bool:
    return re.split(r"[-\d]", program)[0] == re.split(r"[-\d]", other.rpartition("/")[2])[0]


def _branch_in_worktree(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    if not (branch := re.search(r"'(main|master|develop|trunk)'", event.output)):
        return None  # any other branch is gone next week
    fact = (
        f"This project is worked on in git worktrees, and checking out {quoted(branch[1])} fails while another has it"
    )
    for one in later[:REACH]:
        if one.has_worked and re.search(rf"\bgit (?:checkout -b|switch -c) \S+ origin/{branch[1]}\b", one.text):
            way = f"branch from it with `git checkout -b NAME origin/{branch[1]}`"
            return Takeaway(f"{fact}; {way}.", [event, one], LIKELY, "process")
    return Takeaway(f"{fact}.", [event], LIKELY, "process")


def _too_slow(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    if len(event.text) > LONGEST_COMMAND:
        return None
    content = f"{quoted(event.text)} runs past the tool's time limit; run it in the background or with a longer one."
    return Takeaway(content, [event], LIKELY, "process")


def _not_available(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    kind, _, name = event.signature.removeprefix("missing_").partition("|")
    if not re.fullmatch(r"[\w:.-]+", name):
        return None
    return Takeaway(f"The {kind} {quoted(name)} is not available here.", [event], LIKELY, "process")


def _essence(command: str) -> list[str]:
    """Returns the command's words, without those that only shape its output."""
    return re.sub(r"(?:(?<!\s)\s++)?(?:2>&1|\|\s*(?:head|tail)\b[^|;&]*)", "", command).split()


_RULES: dict[str, _Rule] = {
    "guessed_path": _real_path,
    "refused_option": _refused_option,
    "command_not_found": _missing_program,
    "git_branch_in_worktree": _branch_in_worktree,
    "command_timeout": _too_slow,
    "missing_skill": _not_available,
    "missing_tool": _not_available,
}
