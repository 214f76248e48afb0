"""What an analyst finds in a session."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from retro_pipeline.core.file_kinds import kind_of_file
from retro_pipeline.core.text import counted, sentence
from retro_pipeline.history.evidence.edits import is_code
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.reflections import AnalystName, Cause, Insight
from retro_pipeline.reflection.context import Event, TaskContext

# The confidence in a fact about the machine that the very next calls bore out; and in one that a session only suggests.
PROVEN, LIKELY = 0.85, 0.7
_KINDS_OF_A_SESSION = 3


@dataclass(frozen=True)
class Finding:
    content: str
    events: Sequence[Event]
    advice: str | None = None

    def cited(self, main_path: str | None) -> str:
        """Returns the text with its line numbers, and its file if that is not the session's main one."""
        if not self.events:
            return self.content
        path = self.events[0].path
        lines = lines_of(self.events)
        file = "" if path == main_path else f"{PurePath(path).name}, "
        shown = ", ".join(map(str, lines[:4])) + (f" and {counted(len(lines) - 4, 'other')}" if lines[4:] else "")
        statement = self.content if self.content.endswith("”") else sentence(self.content)
        return f"{statement} ({file}{'lines' if lines[1:] else 'line'} {shown})"


@dataclass(frozen=True)
class Takeaway:
    """Holds a candidate learning, before the depth's limit and the guardrail are applied."""

    content: str
    events: Sequence[Event]
    confidence: float
    category: str
    from_tool_output: bool = False
    worded_by_model: bool = False
    file_kinds: Sequence[str] = ()


@dataclass
class ExecutionAnalysis:
    context: TaskContext
    successes: list[Finding] = field(default_factory=list)
    failures: list[Finding] = field(default_factory=list)
    pivots: list[Finding] = field(default_factory=list)
    bottlenecks: list[Finding] = field(default_factory=list)
    # Only a model fills in the remaining fields.
    analyst: AnalystName = "evidence"
    note: str | None = None
    may_ask_again: bool = False  # the model did not get to work on it, so another try costs nothing twice
    takeaways: list[Takeaway] = field(default_factory=list)
    insights: list[Insight] = field(default_factory=list)
    recommendations: list[str] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    signals: list[SignalRecord] = field(default_factory=list)


def lines_of(events: Sequence[Event]) -> list[int]:
    """Returns the line numbers of the events that are in the same file as the first."""
    return sorted({event.line for event in events if event.path == events[0].path})


def code_edited(events: Sequence[Event]) -> list[str]:
    return [edit.file for one in events if one.changes_code for edit in one.edits if is_code(edit.file)]


def commonest_kinds(files: Iterable[str]) -> list[str]:
    return [kind for kind, _ in Counter(filter(None, map(kind_of_file, files))).most_common(_KINDS_OF_A_SESSION)]
