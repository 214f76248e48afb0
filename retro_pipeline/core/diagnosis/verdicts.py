"""Judges each check in a shell call.

The evidence is, in this order: the exit code of that very command, an echoed exit code, and the tool's own summary.
With none of these the verdict is unknown.
"""

from collections import namedtuple
from functools import lru_cache

from retro_pipeline.core.diagnosis.checks import Check, checks_among
from retro_pipeline.core.diagnosis.exit_codes import NEVER_FINISHED, ExitCodes
from retro_pipeline.core.diagnosis.output_lines import plain_lines
from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks
from retro_pipeline.core.diagnosis.shared_output import SharedOutput
from retro_pipeline.core.diagnosis.shell import END, Invocation, all_steps
from retro_pipeline.core.diagnosis.summaries import SUMMARY, VAGUE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NamedTuple

    from retro_pipeline.core.diagnosis.toolchains import Kind

    Verdict = Literal["passed", "tests_failed", "lint_findings", "compile_error", "failed", "could_not_run", "unknown"]

    class _Fields(NamedTuple):
        kind: Kind
        name: str
        verdict: Verdict

else:
    _Fields = namedtuple("_Fields", "kind name verdict")

_LONGEST_CHAIN = 12
_SELDOM_FAIL = frozenset("echo printf true sleep pwd date touch mkdir tail head tee exit throw".split())


class CheckRun(_Fields):
    """One check and its verdict. `failed` is a failure of which the output does not tell the cause."""

    __slots__ = ()

    @property
    def passed(self) -> bool | None:
        """Tells whether the check passed. It is None if the verdict is unknown, or the check could not run."""
        return None if self.verdict in ("unknown", "could_not_run") else self.verdict == "passed"


def check_runs(
    command: str, exit_code: int | None, output: str | None, tasks: ProjectTasks = NO_TASKS
) -> list[CheckRun]:
    """Returns the checks that a call ran, in order. Those that a failure before them kept from starting are left out.

    `exit_code` is None if the call has not ended or its code is not known; `output` is None if it was not kept.
    """
    return list(_judged(command, exit_code, output, tasks)) if checks_among(all_steps(command), tasks) else []


@lru_cache(maxsize=4096)  # evidence, reflections, rules and lessons each judge a session's calls
def _judged(command: str, exit_code: int | None, output: str | None, tasks: ProjectTasks) -> tuple[CheckRun, ...]:
    checks = checks_among(steps := all_steps(command), tasks)
    codes = ExitCodes(steps, exit_code, plain_lines(output or ""))
    verdicts = _Judge(checks, codes, has_output=output is not None).verdicts()
    return tuple(CheckRun(check.kind, check.name, verdict) for check in checks if (verdict := verdicts[check]))


class _Judge:
    """Goes by the exit codes, and leaves to the summaries what those do not settle."""

    def __init__(self, checks: tuple[Check, ...], codes: ExitCodes, has_output: bool) -> None:
        self.checks, self.codes = checks, codes
        self.output = SharedOutput(checks, codes, has_output)
        self.found: dict[Check, Verdict | None] = {}  # None for a check that did not start

    def verdicts(self) -> "dict[Check, Verdict | None]":
        failures: dict[tuple[Invocation, int], list[Check]] = {}
        for check in self.checks:
            observer = self.codes.observer(check.step)
            code = self.codes.code_at(observer, check.step)
            if observer and code:
                failures.setdefault((observer, code), []).append(check)
            elif (code == 0 and not self._failed_despite_exit_zero(check)) or (
                code is None and self._has_a_successor_run(check)
            ):
                self.found[check] = "passed"
        for (observer, code), suspects in failures.items():
            self._blame(suspects, observer, code)
        self.found |= {one: None for one in self.checks if one not in self.found and self._is_needless_fallback(one)}
        cleared = {check for check, verdict in self.found.items() if verdict in ("passed", None)}
        return {one: self.output.verdict(one, cleared) for one in self.checks if one not in self.found} | self.found

    def _is_needless_fallback(self, check: Check) -> bool:
        """Tells whether the check stands after `||`, and all that could have led there is known to have passed."""
        branch, codes = check.step.branch, self.codes
        leading = {
            step
            for step in codes.steps
            if step.branch is not branch and step.on_failure and step.on_failure.branch is branch
            if not (step in codes.echoes or step.is_set_up)
        }
        passed = {one.step for one, verdict in self.found.items() if verdict == "passed"}
        is_fallback = all(step.on_failure is not step.on_success for step in leading)
        return (
            bool(branch and leading) and is_fallback and leading <= passed and not self.output.reading(check).strength
        )

    def _failed_despite_exit_zero(self, check: Check) -> bool:
        """Tells whether the output shows a failure although the exit code is 0.

        A script may swallow its tool's code, and a client may excuse a chain's code for its last program's sake.
        """
        is_last = check.step.on_success in (END, check.step.on_failure)
        if (is_last and not check.hides_exit_code) or self.output.reading(check).strength < SUMMARY:
            return False
        others = (one for one in self.checks if one is not check)
        return check.hides_exit_code or not (
            self.output.reading(check).passes or any(self.output.reading(one).strength == SUMMARY for one in others)
        )

    def _has_a_successor_run(self, check: Check) -> bool:
        """Tells whether something has visibly run that only runs after the check's success."""
        step, own = check.step, self.output.reading(check)
        following = step.on_success
        for _ in range(_LONGEST_CHAIN):
            if not following or following in (END, step.on_failure) or following.branch is not step.branch:
                return False
            if self.codes.has_printed(following):
                return not check.hides_exit_code or own.strength < SUMMARY
            for later in (one for one in self.checks if one.step is following and one.kind != check.kind):
                theirs = self.output.reading(later)
                if theirs.strength == SUMMARY or (theirs.passes and not theirs.strength):
                    return own.strength < SUMMARY and not theirs.passes & own.passes
            following = following.on_success
        return False

    def _blame(self, suspects: list[Check], observer: Invocation, code: int) -> None:
        """Finds the check behind a failing exit code. In a chain any link may be the one, a check or not."""
        reading, steps = self.output.reading, {check.step for check in suspects}
        has_other_links = any(
            self.codes.observer(step) is observer
            for step in self.codes.steps
            if step not in steps and not step.is_set_up and step.program not in _SELDOM_FAIL
        )
        unproven = [one for one in suspects if reading(one).strength == SUMMARY or not self.output.says_passed(one)]
        if not unproven and not has_other_links:
            unproven = suspects[-1:]  # the exit code outweighs the summary, as when coverage is too low
        strongest = max((reading(one).strength for one in unproven), default=0)
        likely = [one for one in unproven if reading(one).strength == strongest]
        likely = [one for one in likely if reading(one).names_task] or likely
        is_alone = len({one.step for one in likely}) == 1 and (strongest > 0 or not has_other_links)
        if strongest <= VAGUE and not is_alone and not any(reading(one).is_obstructed for one in likely):
            self.found |= {one: "unknown" if one in unproven else "passed" for one in suspects}
            return
        culprit = likely[-1] if is_alone and strongest <= VAGUE else likely[0]
        never_finished = code in NEVER_FINISHED and strongest <= VAGUE
        self.found[culprit] = "could_not_run" if never_finished else reading(culprit).cause()
        position = self.codes.position
        for check in (one for one in self.checks if one not in self.found):
            own = reading(check)
            if check.step is culprit.step:
                self.found[check] = own.cause() if own.strength == SUMMARY else None if check in unproven else "passed"
            elif position[culprit.step] < position[check.step] < position[observer]:
                self.found[check] = None
            elif check in suspects:
                got_further = (
                    strongest == SUMMARY or reading(culprit).names_task or (strongest > 0 and own.is_clean(strongest))
                )
                self.found[check] = "passed" if got_further or check not in unproven else "unknown"
