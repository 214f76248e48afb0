"""Follows a session step by step, and tells at each step which checks it keeps or breaks.

The history and the hooks both turn their calls into `Action`s. `judge` is asked before an action and changes nothing;
`note` is told of it afterwards.
"""

from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence

from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.rule_checks.added_text import judge_text
from retro_pipeline.core.rule_checks.matching import (
    family_of,
    has_option,
    is_among,
    is_elsewhere,
    only_asks,
    runs,
    runs_any,
)
from retro_pipeline.core.rule_checks.required_runs import RequiredRuns
from retro_pipeline.core.text import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from retro_pipeline.core.rule_checks import Check

# `file` is relative to the repository, with forward slashes. `added` is None where the new lines are not known.
# `removed` are the lines that they replace, by which a changed line is told from a new one. `is_new` is None
# where it is not known whether the file was there before.
Change = namedtuple("Change", "file added is_new removed", defaults=(None, False, ""))
# `followed` is None where the evidence is not clear. `detail` says of a breach what was done or is missing.
Occasion = namedtuple("Occasion", "key followed detail")


class Action:
    """A shell command, an edit, a reading, the end of the agent's turn, or work that is out of sight."""

    def __init__(self, kind: str, target: str = "", changes: Sequence[Change] = ()) -> None:
        self.kind = kind  # shell, edit, read, finish or unseen
        self.target = target  # the command, the file that is read, or the reply with which the agent finishes
        self.changes = [one for one in changes if not one.file.startswith(("/", "~", "../")) and one.file[1:3] != ":/"]
        self.steps: list[Invocation] = invocations(target) if kind == "shell" else []
        filters = {step.piped_to for step in self.steps}  # a rule against `grep` is about searching, not `| grep`
        self.commands = [step for step in self.steps if not (step.only_looks and step in filters)]


class Evaluator:
    def __init__(
        self, checks: "Mapping[str, Check]", tasks: ProjectTasks = NO_TASKS, state: "dict[str, Any] | None" = None
    ) -> None:
        """`checks` must be validated, and may have any keys. `state` continues the work of an earlier evaluator."""
        self._checks = checks
        self.state = {"runs": {}, "touched": {}} if state is None else state  # it is JSON, and holds no command or code
        self._runs = RequiredRuns(self.state["runs"], tasks)

    def judge(self, action: Action) -> list[Occasion]:
        return [
            Occasion(key, *found) for key, check in self._checks.items() for found in self._judge(key, check, action)
        ]

    def note(
        self, action: Action, has_worked: bool = True, exit_code: int | None = None, output: str | None = None
    ) -> None:
        """Notes an action that was carried out. `has_worked` is False if it ended in an error."""
        shapes = {check["shape"] for check in self._checks.values()}
        if "required_runs" in shapes:
            own = {key: check for key, check in self._checks.items() if check["shape"] == "required_runs"}
            self._runs.note(own, action, has_worked, exit_code, output)
        if "action_order" in shapes:  # an attempt counts, so that its repetition is no second occasion
            for kind, file in _touches(action):
                if kind not in (known := self.state["touched"].setdefault(file.rpartition("/")[2], [])):
                    known.append(kind)

    def _judge(self, key: str, check: "Check", action: Action) -> Iterator[tuple[bool | None, str]]:
        """Yields at most one occasion."""
        changes = [one for one in action.changes if covers(check, one.file)]
        steps = [step for step in action.commands if not _is_excepted(check, step)] if "commands" in check else []
        match check["shape"]:
            case "forbidden_command":
                cures = check.get("instead", ())
                broken = [one for one in steps if any(_offends(one, pattern, cures) for pattern in check["commands"])]
                if broken or any(runs_any(one, map(family_of, (*check["commands"], *cures))) for one in steps):
                    yield not broken, _named(broken)
            case "required_option":
                if own := [step for step in steps if runs_any(step, check["commands"])]:
                    broken = [step for step in own if not _is_run_as_required(check, step)]
                    yield not broken, _named(broken)
            case "required_runs":
                yield from self._runs.judge(key, check, action)
            case "protected_path" if action.changes:
                # A copy or a redirection may be just how such a file is meant to be made.
                by_hand = [one for one in changes if action.kind == "edit" or one.added or _edits_in_place(action)]
                yield (False, quoted(by_hand[0].file)) if by_hand else (None if changes else True, "")
            case "action_order":
                yield from self._judge_order(check, action)
            case "added_text":
                yield from judge_text(check, changes)

    def _judge_order(self, check: "Check", action: Action) -> Iterator[tuple[bool | None, str]]:
        new = {one.file for one in action.changes if one.is_new is not False}
        files = [
            file for kind, file in _touches(action) if kind in check["then"] and covers(check, file) and file not in new
        ]
        done = {file: self.state["touched"].get(file.rpartition("/")[2], ()) for file in files}
        if first_time := [file for file in files if not {*check["then"]} & {*done[file]}]:
            broken = [file for file in first_time if not {*check["first"]} & {*done[file]}]
            yield not broken, quoted(broken[0]) if broken else ""


def covers(check: "Check", file: str) -> bool:
    return is_among(file, check.get("files", ["*"])) and not is_among(file, check.get("except_files", ()))


def _touches(action: Action) -> list[tuple[str, str]]:
    looking = (step for step in action.steps if step.only_looks and step.program not in ("echo", "write-host"))
    shown = [word for step in looking for _, word in step.operands() if _may_be_a_file(word)]
    read = [action.target] if action.kind == "read" else shown
    return [*(("read", file) for file in read), *(("edit", one.file) for one in action.changes)]


def _may_be_a_file(word: str) -> bool:
    """Tells whether a word looks like a file's name.

    Names are kept in the state, so a search pattern must not pass for one.
    """
    stem, dot, ending = word.rpartition("/")[2].rpartition(".")
    is_named_so = (bool(dot) and ending.isalnum() and len(ending) <= 10) or ending.endswith("file")
    return is_named_so and len(stem) <= 80 and all(one.isalnum() or one in "._-[]" for one in stem)


def _is_excepted(check: "Check", step: Invocation) -> bool:
    if only_asks(step) or (step.program == "git" and is_elsewhere(step)):
        return True
    return any(runs(step, one) or one in step.words for one in check.get("unless", ()))


def _offends(step: Invocation, pattern: str, cures: Sequence[str]) -> bool:
    """Tells whether the step runs the forbidden pattern without one of its allowed forms, the `cures`.

    `uv run` excuses `pytest`, but `git add` does not excuse `git add -A`, which is a case of it.
    """
    if not runs(step, pattern):
        return False
    offence = Invocation(tuple(pattern.split()))
    return not any(runs(step, cure) and not runs(offence, cure) for cure in cures)


def _edits_in_place(action: Action) -> bool:
    return any(step.program in ("sed", "perl") and not step.redirects for step in action.steps)


def _is_run_as_required(check: "Check", step: Invocation) -> bool:
    before = f" {step.typed} "
    return any(has_option(step, one) for one in check.get("options", ())) or any(
        f" {prefix} " in before for prefix in check.get("prefixes", ())
    )


def _named(steps: Sequence[Invocation]) -> str:
    return quoted(steps[0].typed, 100) if steps else ""
