"""Finds how a failed command came to work, and words that without the branch, file or number of one session."""

import re
from collections.abc import Sequence
from itertools import takewhile

from retro_pipeline.core.diagnosis.formatters import rewrites_for_style
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.text import quoted
from retro_pipeline.reflection.context import Event
from retro_pipeline.reflection.findings import LIKELY, Takeaway

REACH = 8  # calls
LONGEST_COMMAND, MOST_NEW_WORDS = 120, 4
_PASSING_STATE = re.compile(r"/tmp/|\.git/")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")


def options_of(step: Invocation) -> set[str]:
    return {word.partition("=")[0] for word in step.words if word.lstrip("-")[:1].isalpha() and word[0] == "-"}


def working_command(event: Event, before: Sequence[Event], later: Sequence[Event]) -> Takeaway | None:
    """Finds how a failed command later worked: with other options, after some preparation, or just on a second try."""
    if not (failed := _failed_step(event)) or any(run.verdict == "lint_findings" for run in event.checks):
        return None
    prepared: list[tuple[Event, Invocation]] = []
    for one in later[:REACH]:
        if one.kind == "prompt" or one.action == "edit" or one.changes_code:
            break  # then that may be what fixed it
        for step in one.steps if one.has_worked else ():
            if (step.name, _arguments(step)) == (failed.name, _arguments(failed)) and (one.checks or not event.checks):
                if step.typed == failed.typed:
                    return _after_preparation(event, failed, prepared, one)
                return None if prepared else _in_another_way(event, failed, one, step)
            if not step.only_looks and step.typed not in (own.typed for own in event.steps):
                prepared.append((one, step))
    return None


def _failed_step(event: Event) -> Invocation | None:
    if not (event.diagnosis or event.checks):
        return None
    named = {event.diagnosis and event.diagnosis.subject, *(run.name for run in event.checks if not run.passed)}
    doing = [step for step in event.steps if not step.only_looks]
    return next((step for step in doing if named & {step.name, step.program}), doing[0] if doing else None)


def _arguments(step: Invocation) -> list[str]:
    """Returns all but the options themselves, so their values too."""
    return [word for word in step.words[1:] if not word.startswith("-")]


def _stem(step: Invocation) -> str:
    """Returns the program with its subcommands."""
    return " ".join([*step.words[:1], *takewhile(_SUBCOMMAND.fullmatch, step.words[1:3])])


def _in_another_way(event: Event, failed: Invocation, worked: Event, step: Invocation) -> Takeaway | None:
    def beyond(one: Invocation, other: Invocation) -> tuple[list[str], list[str]]:
        launcher = [*one.launcher] if one.launcher != other.launcher else []
        return launcher, [word for word in dict.fromkeys(one.words[1:]) if word not in other.words]

    (old_launcher, gone), (launcher, new) = beyond(failed, step), beyond(step, failed)
    may_check_less = event.checks and new
    if not 0 < len([*launcher, *new]) <= MOST_NEW_WORDS or "sudo" in launcher or may_check_less:
        return None
    old, way = " ".join([*old_launcher, _stem(failed), *gone]), " ".join([*launcher, _stem(step), *new])
    return Takeaway(f"{quoted(old)} fails here, and {quoted(way, 160)} works.", [event, worked], LIKELY, "process")


def _after_preparation(
    event: Event, failed: Invocation, prepared: Sequence[tuple[Event, Invocation]], worked: Event
) -> Takeaway | None:
    if not prepared and event.checks and (test := event.failed_test):
        content = f"The test {quoted(test)} is flaky: it failed, and then passed with nothing changed."
        return Takeaway(content, [event, worked], LIKELY, "understanding")
    if len(prepared) != 1:
        return None
    call, step = prepared[0]
    is_a_trial = step.name == failed.name or "--help" in step.words
    is_for_good = event.signature.startswith("command_not_found") and "install" in step.words
    is_of_that_moment = step.program == "git" or _PASSING_STATE.search(step.typed)
    if is_a_trial or is_for_good or is_of_that_moment or rewrites_for_style(step) or len(step.typed) > LONGEST_COMMAND:
        return None
    content = f"{quoted(_stem(failed))} failed until {quoted(step.typed, LONGEST_COMMAND)} had been run."
    return Takeaway(content, [event, call, worked], LIKELY, "process")
