"""Follows which required commands have passed since the last edit, and judges commits, pushes and endings by that."""

from collections.abc import Iterator, Mapping, Sequence

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.rule_checks.matching import is_among, runs
from retro_pipeline.core.text import listed, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from retro_pipeline.core.rule_checks import Check
    from retro_pipeline.core.rule_checks.evaluator import Action

_KINDS = {"test": "the tests", "lint": "the linter", "build": "the build"}
_DOCUMENTS = ("*.md", "*.mdx", "*.rst", "*.txt", "*.png", "*.svg", ".gitignore", "LICENSE", ".claude/", "docs/")


class RequiredRuns:
    def __init__(self, state: "dict[str, Any]", tasks: ProjectTasks) -> None:
        """`state` has, for each check's key, the moments that an edit has made `due` and each run's last `result`."""
        self._state, self._tasks = state, tasks

    def judge(self, key: str, check: "Check", action: "Action") -> Iterator[tuple[bool | None, str]]:
        own = self._state.get(key, {"due": [], "results": {}})
        if _edits_code(check, action):
            own = {"due": check["before"], "results": {}}
        moment, earlier = _moment_of(action, own["due"])
        if not moment:
            return
        # What the same command runs first is taken to guard the rest, as with `&&`.
        results = own["results"] | {run: "passed" for run in check["runs"] if self._is_among(run, earlier)}
        faults = [
            f"{_KINDS.get(run) or quoted(run)} {'failed' if run in results else 'did not run'}"
            for run in check["runs"]
            if results.get(run, "failed") == "failed"
        ]
        if faults:
            yield False, f"{listed(faults)} after the last edit"
        else:
            yield (None if "unknown" in results.values() else True), ""

    def note(
        self,
        checks: "Mapping[str, Check]",
        action: "Action",
        has_worked: bool,
        exit_code: int | None,
        output: str | None,
    ) -> None:
        for key, check in checks.items():
            if has_worked and _edits_code(check, action):
                self._state[key] = {"due": list(check["before"]), "results": {}}
            if not (own := self._state.get(key)):
                continue
            for run in check["runs"]:
                if action.kind == "unseen":
                    own["results"].setdefault(run, "unknown")
                elif self._is_among(run, action.steps):
                    own["results"][run] = self._result(run, action, has_worked, exit_code, output)
            if has_worked and (moment := _moment_of(action, own["due"])[0]):
                own["due"].remove(moment)

    def _is_among(self, run: str, steps: Sequence[Invocation]) -> bool:
        if run not in _KINDS:
            return any(runs(step, run) for step in steps)
        if all(step.only_looks or step.program == "git" for step in steps):
            return False
        from retro_pipeline.core.diagnosis.checks import checks_among

        return any(one.kind == run for one in checks_among(tuple(steps), self._tasks))

    def _result(self, run: str, action: "Action", has_worked: bool, exit_code: int | None, output: str | None) -> str:
        from retro_pipeline.core.diagnosis.verdicts import check_runs

        found = check_runs(action.target, exit_code, output, self._tasks)
        names = {step.name for step in action.steps if runs(step, run)}
        verdicts = [one.passed for one in found if one.kind == run or one.name in names]
        if not verdicts:  # it is no check that we know, such as a formatter
            return "passed" if has_worked else "unknown"
        return "failed" if False in verdicts else "unknown" if None in verdicts else "passed"


def _edits_code(check: "Check", action: "Action") -> bool:
    files = (one.file for one in action.changes if not is_among(one.file, check.get("except_files", ())))
    return any(is_among(file, check["files"]) if "files" in check else not is_among(file, _DOCUMENTS) for file in files)


def _moment_of(action: "Action", due: Sequence[str]) -> tuple[str | None, Sequence[Invocation]]:
    """Returns the first of the due moments that the action is, and the programs that it runs before that."""
    if action.kind == "finish":
        asks_the_person = action.target.rstrip(" \n*").endswith(("?", "？"))
        return ("finish" if "finish" in due and not asks_the_person else None), ()
    for at, step in enumerate(action.steps):
        if step.program == "git" and step.name[4:] in due:
            return step.name[4:], action.steps[:at]
    return None, ()
