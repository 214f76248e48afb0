"""Judges checks by their summaries, where a call's output may be cut, filtered, and shared by several programs."""

from collections import Counter

from retro_pipeline.core.diagnosis.checks import Check
from retro_pipeline.core.diagnosis.exit_codes import NEVER_FINISHED, ExitCodes
from retro_pipeline.core.diagnosis.output_views import View, lets_through, merges_stderr, sections, view_of
from retro_pipeline.core.diagnosis.shell import END
from retro_pipeline.core.diagnosis.summaries import SUMMARY, VAGUE, Reading, is_silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.diagnosis.verdicts import Verdict


class SharedOutput:
    """One call's output, and each check's reading of its part."""

    def __init__(self, checks: tuple[Check, ...], codes: ExitCodes, has_output: bool) -> None:
        self.checks, self.codes, self.has_output = checks, codes, has_output
        self.sections = sections(checks, codes)
        self.lines = ["" if echoed else line for line, echoed in zip(codes.lines, codes.is_echoed(), strict=True)]
        self._readings: dict[Check, Reading] = {}
        self._views: dict[Check, View] = {}
        self._passes: dict[Check, frozenset[int]] = {}

    def reading(self, check: Check) -> Reading:
        if check not in self._readings:
            start, end = self.sections[check.step]
            last = max(first for first, _ in self.sections.values())
            # A client may put all of stderr after all of stdout.
            is_in_order = merges_stderr(check.step) or not check.step.piped
            late = [] if is_in_order else self.lines[max(last, end) :]
            self._readings[check] = Reading(check, self.lines[start:end] + late)
        return self._readings[check]

    def verdict(self, check: Check, cleared: set[Check]) -> "Verdict | None":
        """Returns None for a part of a task that a failure of another part ended. `cleared` checks have not failed."""
        own = self.reading(check)
        if own.strength == SUMMARY:
            return own.cause()
        rivals = [one for one in self._neighbours(check) if one not in cleared and self.reading(one).strength]
        stronger = [one for one in rivals if self._outweighs(one, check)]
        if own.strength and not stronger:
            # A line that only says that something failed may be any of the checks'.
            is_alone = all(one.step is check.step or self.says_passed(one) for one in rivals)
            if self.says_passed(check) and any(not self.says_passed(one) for one in rivals) and not own.names_task:
                return "passed" if own.strength == VAGUE and self._has_own_summary(check) else "unknown"
            return own.cause() if own.strength > VAGUE or own.names_task or is_alone or own.is_obstructed else "unknown"
        if self.says_passed(check) and self._has_own_summary(check):
            return "passed"
        if any(one.step is check.step for one in stronger):
            return None
        return "passed" if self._is_silent(check) else "unknown"

    def says_passed(self, check: Check) -> bool:
        """Tells whether the output says that the check passed.

        A summary of the whole run always counts; a summary of a part counts only if no failure can have been cut off.
        """
        reading, view = self.reading(check), self._view(check)
        if not self._visible_passes(check) or (reading.strength and not reading.has_own_pass):
            return False
        if reading.has_final_pass and (check.task is None or view.has_end):
            return True
        has_ended = self.codes.exit_code is not None and self.codes.exit_code not in NEVER_FINISHED
        is_whole = view.has_start or not reading.needs_whole_output
        return has_ended and view.has_end and view.has_failures and is_whole and not check.step.in_background

    def _view(self, check: Check) -> View:
        if check not in self._views:
            reading = self.reading(check)
            self._views[check] = view_of(check.step, self.codes, reading.lines, reading.words_of_failure)
        return self._views[check]

    def _visible_passes(self, check: Check) -> frozenset[int]:
        if check not in self._passes:
            reading, view = self.reading(check), self._view(check)
            self._passes[check] = frozenset(
                index for index in reading.passes if lets_through(view, reading.lines[index])
            )
        return self._passes[check]

    def _neighbours(self, check: Check) -> list[Check]:
        """Returns the other checks whose lines are mixed with this one's."""
        return [one for one in self.checks if one is not check and self.sections[one.step] == self.sections[check.step]]

    def _outweighs(self, other: Check, check: Check) -> bool:
        """Tells whether the signs of failure that the check has are better explained by the other."""
        own, theirs = self.reading(check), self.reading(other)
        if own.names_task and other.step is not check.step:
            return False
        return theirs.strength > own.strength or (theirs.names_task and not own.names_task)

    def _has_own_summary(self, check: Check) -> bool:
        """Tells whether the output has a passing summary for this very check.

        One summary vouches for one run, so runs that share their lines need one each.
        """
        own = self._visible_passes(check)
        theirs = {one.step: self._visible_passes(one) for one in self._neighbours(check) if one.step is not check.step}
        if own.difference(*theirs.values()):
            return True
        lines = self.reading(check).lines
        sorts = Counter(
            next((word for word in lines[index].split() if word[0].isalpha()), "").strip(",") for index in own
        )
        return max(sorts.values()) > sum(bool(passes) and passes <= own for passes in theirs.values())

    def _is_silent(self, check: Check) -> bool:
        """Tells whether the check passed by printing nothing, as some tools do.

        That counts only where anything printed would have been seen.
        """
        step, view = check.step, self._view(check)
        may_be_cut_short = step.in_background or not {"timeout", "gtimeout"}.isdisjoint(step.launcher)
        if self.codes.exit_code != 0 or not self.has_output or may_be_cut_short or step.branch:
            return False
        # It must have started: a failure before `&&` would be as silent.
        before = self.codes.steps[: self.codes.position[step]][-1:]
        if any(one.on_failure not in (step, END, None) and not one.is_set_up for one in before):
            return False
        explained = {index for one in self._neighbours(check) for index in self.reading(one).passes}
        rest = [line for index, line in enumerate(self.reading(check).lines) if line and index not in explained]
        is_seen = view.is_shown and view.has_end and not view.is_filtered and (view.has_start or bool(rest))
        return is_seen and is_silence(check, rest)
