"""Follows which required commands have passed since the last edit, and judges commits, pushes and endings by that."""

from collections.abc import Iterator, Mapping, Sequence

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.rule_checks.matching import DOCUMENTS, is_among, is_elsewhere, only_asks
from retro_pipeline.core.text import listed, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from retro_pipeline.core.rule_checks import Check
    from retro_pipeline.core.rule_checks.evaluator import Action, Change

KINDS = {
    "test": "the tests",
    "lint": "the linter",
    "build": "the build",
    "format": "the formatter",
    "typecheck": "the type checker",
}
_MOMENTS = {"git commit": "commit", "git push": "push", "gh pr": "pull_request"}


class RequiredRuns:
    def __init__(self, state: "dict[str, Any]", tasks: ProjectTasks) -> None:
        """`state` has, for each check's key, the moments that an edit has made `due` and each run's last `result`."""
        self._state, self._tasks = state, tasks

    def judge(self, key: str, check: "Check", action: "Action") -> Iterator[tuple[bool | None, str]]:
        own = self._state.get(key, {"due": [], "results": {}})
        if _edits_code(check, action):
            own = {"due": check["before"], "results": {}}
        if not (moments := _moments_of(action, own["due"])):
            return
        results = dict(own["results"])
        # What the same command runs first is taken to guard the rest, as with `&&`.
        for run in check["runs"]:
            same, similar = self._runs_of(run, action.steps[: moments[0][1]])
            if same or (similar and results.get(run) != "passed"):
                results[run] = "passed" if same else "unknown"
        names = {run: KINDS.get(run) or quoted(run) for run in check["runs"]}
        failed = [name for run, name in names.items() if results.get(run) == "failed"]
        missing = [name for run, name in names.items() if run not in results]
        faults = [f"{listed(some)} {verb}" for some, verb in ((missing, "did not run"), (failed, "failed")) if some]
        if faults:
            yield False, f"{', and '.join(faults)} after the last edit"
        else:
            yield (None if any(results[run] == "unknown" for run in names) else True), ""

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
            if not (own := self._state.get(key)) or not own["due"]:
                continue
            for run in check["runs"]:
                same, similar = self._runs_of(run, action.steps)
                result = self._result(run, same or similar, action, has_worked, exit_code, output)
                if same and result:
                    own["results"][run] = result
                elif (action.kind == "unseen" or result in ("passed", "unknown")) and own["results"].get(
                    run
                ) != "passed":
                    own["results"][run] = "unknown"
            if has_worked:
                passed = {moment for moment, _ in _moments_of(action, own["due"])}
                own["due"] = [moment for moment in own["due"] if moment not in passed]

    def _runs_of(self, run: str, steps: Sequence[Invocation]) -> tuple[list[Invocation], list[Invocation]]:
        """Returns the steps that are the required run, and those that may do its work."""
        steps = [
            step for step in steps if run.startswith(step.program) or not (step.only_looks or step.program == "git")
        ]
        if not steps:
            return [], []
        from retro_pipeline.core.rule_checks.equivalents import SAME, SIMILAR, relation  # most calls need none of it

        found = [(step, relation(run, step, self._tasks)) for step in steps if not only_asks(step)]
        return [step for step, how in found if how == SAME], [step for step, how in found if how == SIMILAR]

    def _result(
        self,
        run: str,
        steps: Sequence[Invocation],
        action: "Action",
        has_worked: bool,
        exit_code: int | None,
        output: str | None,
    ) -> str | None:
        """Returns None where none of the steps started, as after a failure earlier in a chain."""
        if not steps:
            return None
        from retro_pipeline.core.diagnosis.checks import checks_among
        from retro_pipeline.core.diagnosis.verdicts import check_runs

        found = check_runs(action.target, exit_code, output, self._tasks)
        expected = {(check.kind, check.name) for check in checks_among(tuple(steps), self._tasks)}
        expected = {one for one in expected if one[0] == run} or expected
        if not expected:  # it is no check that we know, such as a formatter
            later = checks_among(tuple(action.steps[action.steps.index(steps[-1]) + 1 :]), self._tasks)
            led_on = any(one.name == check.name and one.passed is not None for one in found for check in later)
            return "passed" if has_worked or led_on else "unknown"
        verdicts = [*{(one.kind, one.name): one.passed for one in found if (one.kind, one.name) in expected}.values()]
        if not verdicts:
            return None
        return "failed" if False in verdicts else "unknown" if None in verdicts else "passed"


def _is_code(check: "Check", file: str) -> bool:
    if is_among(file, check.get("except_files", ())):
        return False
    return is_among(file, check["files"]) if "files" in check else not is_among(file, DOCUMENTS)


def _edits_code(check: "Check", action: "Action") -> bool:
    return any(_is_code(check, one.file) and not _is_only_of_comments(one) for one in action.changes)


def _is_only_of_comments(change: "Change") -> bool:
    lines = (line.strip() for line in f"{change.added}\n{change.removed}".split("\n"))
    return bool(change.added) and all(line.startswith(("//", "# ", "/*")) for line in lines if line)


def _moments_of(action: "Action", due: Sequence[str]) -> list[tuple[str, int]]:
    """Returns the due moments that the action is, each with the number of steps that come before it."""
    if action.kind == "finish":
        asks_the_person = action.target.rstrip(" \n*").endswith(("?", "？"))
        return [("finish", 0)] if "finish" in due and not asks_the_person else []
    found = []
    for at, step in enumerate(action.steps):
        moment = _MOMENTS.get(step.name)
        if moment is None or moment not in due or only_asks(step) or is_elsewhere(step):
            continue
        if moment == "pull_request" and "create" not in step.words[:5]:
            continue
        if moment != "commit" or not _stages_only_documents(action.steps[: at + 1]):
            found.append((moment, at))
    return found


def _stages_only_documents(steps: Sequence[Invocation]) -> bool:
    added = [word for step in steps if step.name == "git add" for _, word in step.operands()[1:]]
    takes_all = any(word in ("-a", "-am", "--all", "-A", "-u") for step in steps for word in step.words)
    return bool(added) and not takes_all and all(is_among(file, DOCUMENTS) for file in added)
