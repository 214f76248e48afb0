"""Reads what a tool says of its own run."""

import re
from functools import cached_property

from retro_pipeline.core.diagnosis.checks import Check, checks_in, is_housekeeping
from retro_pipeline.core.diagnosis.known_errors import OBSTACLES
from retro_pipeline.core.diagnosis.output_lines import searchable
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.diagnosis.toolchains import KINDS, line_pattern, names_of_kind, patterns_that_may_match, tools
from retro_pipeline.core.lazy_re import lazy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.diagnosis.toolchains import Kind
    from retro_pipeline.core.diagnosis.verdicts import Verdict

# How surely a line belongs to one check, where several share an output.
VAGUE, FINDING, COMPILE_ERROR, SUMMARY = 1, 2, 3, 4
_CAUSES: "dict[Kind, Verdict]" = {"test": "tests_failed", "lint": "lint_findings", "build": "failed"}
_ANY_TOOL, _RUNNERS = ("any-tool",), ("task-runners",)
# What task runners print around a script, whatever its result.
_BANNER = lazy(
    r"> (?:\S+@\S* [\w:.-]+(?: \S.*)?|[\w:.-]+)$|yarn run v|Scope: \d|npm (?:warn|WARN|notice) |WARN |\[WARN\] "
    r"|make(?:\[\d+\])?: (?:Entering|Leaving)|Finished in \d[\d.]*m?s$"
)
_SCRIPT = lazy(r"(?:>|\$|\[[\w:-]+\] \$) (.+)")
_PASSES = ("passed", "passed_so_far")
_MOST_BANNERS = 12


class Reading:
    """Interprets lines of output by the patterns of one check's tools."""

    def __init__(self, check: Check, lines: list[str]) -> None:
        self.check, self.lines, self.text = check, lines, "\n" + searchable(lines)
        self.known = tuple(tool.name for tool in check.tools)
        # A task may have run other tools at the time than it does today.
        self.own = self.known if check.task is None else (*self.known, *names_of_kind(check.kind))
        runner = check.step.program
        is_run_by_runner = check.task is not None or runner in ("pnpm", "yarn", "bun") or "pnpm" in check.step.launcher
        self.runners = (*_RUNNERS, *[runner] * (runner in ("yarn", "mise"))) if is_run_by_runner else ()

    @cached_property
    def strength(self) -> int:
        """Returns the rank of the best sign of failure, or 0 if there is none."""
        if not any(self.lines):  # as before each of Codex's commands, where a hook has no time to look
            return 0
        if self._has(self.own, "failed", "failed_test"):
            return SUMMARY
        likely = self.own if self.check.kind == "build" or not self.known else self.known
        if self._has(likely, "compile_error"):
            return COMPILE_ERROR
        # Such a line may be a mere warning, where the same tool goes on to report success.
        if self._has(likely, "finding") and any(
            self._has((one,), "finding") and not self._has((one,), *_PASSES) for one in likely
        ):
            return FINDING
        is_vague = self._has(self.own + self.runners, "stopped", "compile_error") or self._has(self.runners, "finding")
        return VAGUE if is_vague or (not self.passes and self.is_obstructed) else 0

    @cached_property
    def is_obstructed(self) -> bool:
        if self._has(self.own, "could_not_run") or self._has(self.runners, "could_not_run"):
            return True
        return self._has(_ANY_TOOL, "could_not_run") or any(known.search(self.text) for known in OBSTACLES)

    @cached_property
    def names_task(self) -> bool:
        """Tells whether a task runner's message of failure names this check's task."""
        if not self.check.task:
            return False
        name = re.compile(rf"""[\[#`" ]{re.escape(self.check.task)}(?:[\]`",]|$|: `|:\w+\])""", re.MULTILINE)
        stopped = line_pattern(_RUNNERS, "stopped")
        return any(name.search(line) and stopped.search("\n" + searchable([line])) for line in self.lines)

    @cached_property
    def passes(self) -> frozenset[int]:
        """Returns the numbers of the lines that tell of success."""
        likely = patterns_that_may_match(self.text, self.own + self.runners, *_PASSES)
        found = [pattern for pattern in likely if pattern.search(self.text)]
        texts = ("\n" + searchable([line]) for line in self.lines) if found else ()
        return frozenset(index for index, text in enumerate(texts) if any(pattern.search(text) for pattern in found))

    @property
    def has_own_pass(self) -> bool:
        return self._has(self.own, *_PASSES)

    @property
    def has_final_pass(self) -> bool:
        return self._has(self.own, "passed") or self._has(self.runners, "passed")

    @property
    def needs_whole_output(self) -> bool:
        """Tells whether the sign of success is from a tool that reports its failures earlier, and not at the end."""
        return self._has(tuple(name for name in self.own if tools()[name].needs_whole_output), "passed_so_far")

    @property
    def words_of_failure(self) -> set[str]:
        """Returns words with which a search would find these tools' failures."""
        return {"fail", *(word for name in self.own for word in tools()[name].found_by)}

    def is_clean(self, anothers_strength: int) -> bool:
        """Tells whether no sign of failure can be this check's, given another check's best sign."""
        is_fully_known = bool(self.known) and not self.check.runs_more
        is_borrowed = self.strength == VAGUE < anothers_strength and is_fully_known
        return not self.strength or (is_borrowed and not self._has(self.known, "stopped", "compile_error"))

    def cause(self) -> "Verdict":
        """Returns the verdict on a run that is known not to have passed."""
        kind = self.check.kind
        # A test runner may call it a failed test when its own options are refused.
        is_refused = self._has(self.known, "could_not_run") and not self._has(self.own, "failed_test", *_PASSES)
        if (kind != "test" or is_refused) and self._is_only_obstructed():
            return "could_not_run"
        if self._has(self.own, "compile_error") or self._has(self.runners, "compile_error"):
            return "compile_error"
        if self.strength in (SUMMARY, FINDING):
            return _CAUSES[kind]
        if self.is_obstructed:
            return "could_not_run"
        for other in KINDS if self.check.task is not None else ():
            if other != "build" and self._has(names_of_kind(other), "failed", "failed_test"):
                return _CAUSES[other]
        return "lint_findings" if kind == "lint" and self._has(self.runners, "finding") else "failed"

    def _is_only_obstructed(self) -> bool:
        """Tells whether each finding says that the tool could not start, as some report a path that is not there."""
        obstacle = line_pattern(self.own + _ANY_TOOL, "could_not_run")
        found = line_pattern(self.own, "compile_error", "finding").finditer(self.text)
        return (
            bool(obstacle.search(self.text))
            and all(obstacle.match(self.text, one.start()) for one in found)
            and (self.strength != SUMMARY or self._has(self.known, "could_not_run"))
        )

    def _has(self, names: tuple[str, ...], *keys: str) -> bool:
        return any(pattern.search(self.text) for pattern in patterns_that_may_match(self.text, names, *keys))


def is_silence(check: Check, lines: list[str]) -> bool:
    """Tells whether the lines are only a task runner's own, around tools that print nothing when they succeed."""
    if len(lines) > _MOST_BANNERS:
        return False
    scripts = []
    for line in (line for line in lines if not _BANNER.match(line) or line == "> tsc"):
        if not (script := _SCRIPT.match(line)):
            return False
        scripts.append(script[1])
    if check.task is None or not scripts:
        return bool(check.tools) and not check.runs_more and all(tool.is_silent for tool in check.tools)
    return all(_runs_only_silent_tools(script) for script in scripts)


def _runs_only_silent_tools(script: str) -> bool:
    checks = checks_in(script)
    is_all_checks = len({check.step for check in checks}) == sum(
        not is_housekeeping(one) for one in invocations(script)
    )
    is_silent = all(check.tools and all(tool.is_silent for tool in check.tools) for check in checks)
    return bool(checks) and is_all_checks and is_silent
