"""Ways of working that a transcript shows, to be set beside how its session ended."""

import re
from collections.abc import Collection, Iterator, Sequence

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.records.events import ToolCall

READ_FIRST = "read before editing"
_MOST_STEPS, _LONGEST_STEP = 30, 80
_NOT_PLAIN = re.compile(r"""["'`$<;\n(]|\|\|""")


def habits_of(calls: Sequence[ToolCall], signatures: Collection[str], was_given_a_plan: bool) -> dict[str, bool]:
    """Returns each habit with whether the session had it. A session that edits nothing has no occasion for any.

    `signatures` are those of its failures.
    """
    first_edit = next((index for index, call in enumerate(calls) if call.action == "edit"), None)
    if first_edit is None:
        return {}
    before = {call.action for call in calls[:first_edit]}
    return {
        READ_FIRST: "read" in before and "edit_before_read" not in signatures,
        "planned first": was_given_a_plan or "plan" in before,
    }


def procedure_of(calls: Sequence[ToolCall]) -> list[str]:
    """Returns the last commands that worked and did more than look."""
    worked = [call.target for call in calls if call.action == "shell" and call.status == "ok"]
    steps = [step for command in worked[-2 * _MOST_STEPS :] for step in _steps(command)]
    return steps[-_MOST_STEPS:]


def _steps(command: str) -> Iterator[str]:
    """Yields each command as it was typed if that is short and plain, else by its name."""
    is_plain = not _NOT_PLAIN.search(command)
    for part in command.split("&&") if is_plain else [command]:
        typed = part.partition("|")[0].replace("2>&1", "").strip()
        steps = invocations(typed if is_plain else part)
        filters = [one.piped_to for one in steps]
        for step in (one for one in steps if not one.only_looks and one not in filters):
            yield typed if is_plain and len(typed) <= _LONGEST_STEP else step.name[:_LONGEST_STEP]
