"""Replays a session's edits, to find the lines that it wrote and left standing."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from retro_pipeline.core.diagnosis.shell import invocations, joined_path
from retro_pipeline.core.masking import API_KEY, PASSWORD
from retro_pipeline.metrics.kept_code.matching import Line, Text, in_context, is_trivial, squeezed_lines
from retro_pipeline.records.events import UNDATED, FileEdit
from retro_pipeline.sources.agents.conversations import LONGEST_CHANGE
from retro_pipeline.sources.agents.file_changes import repository_path

# The last is what other tools leave in the transcripts that they have masked.
_MASKED = re.compile(b"|".join(re.escape(marker.encode()) for marker in (API_KEY, PASSWORD, "REDACTED")))
_MAY_DISCARD = re.compile(r"\brm |\bgit (?:restore|checkout) ")


class FileName(NamedTuple):
    directory: str  # where the transcript began
    path: str  # as in `file_edits`


class Command(NamedTuple):
    """The columns of a shell call in `tool_calls` that are needed here."""

    source_id: int
    number: int
    at: datetime | None
    target: str


@dataclass
class WrittenFile:
    standing: dict[bytes, Line] = field(default_factory=dict)  # each line once, by its squeezed text
    replaced: set[bytes] = field(default_factory=set)  # lines that the session found there and removed
    _copies: Counter[bytes] = field(default_factory=Counter)

    def discard(self) -> None:
        self.standing.clear()
        self._copies.clear()

    def add(self, edit: FileEdit) -> None:
        # A text that was cut ends in the middle of a line.
        whole = edit.added.rpartition("\n")[0] if len(edit.added) >= LONGEST_CHANGE else edit.added
        for line in in_context(squeezed_lines(whole.encode(errors="replace"))):
            if not (is_trivial(line.text) or _MASKED.search(line.text)):
                self.standing.setdefault(line.text, line)
                self._copies[line.text] += 1

    def remove(self, edit: FileEdit) -> None:
        content = edit.removed.encode(errors="replace")
        lines = squeezed_lines(content)
        own = [line for line in lines if line in self.standing]
        if others := [line for line in lines if line not in self.standing]:
            # A formatter may have wrapped the session's lines since, and an edit may name only a part of one.
            removed = Text(b"\n".join(others))
            own += [text for text, line in self.standing.items() if removed.has(line)]
            holders = [text for text in self.standing if others[0] in text] if len(lines) == 1 else []
            own += holders if len(holders) == 1 else []
            self.replaced.update(line for line in others if not is_trivial(line))
        for text in own:
            self._copies[text] -= 1
            if self._copies[text] <= 0:
                self.standing.pop(text, None)
                del self._copies[text]


def written_files(
    edits: Sequence[FileEdit], commands: Iterable[Command], directories: Mapping[int, str]
) -> dict[FileName, WrittenFile]:
    """Replays the edits and shell commands of all the session's transcripts, whose `directories` are by source id."""
    files: dict[FileName, WrittenFile] = {}
    by_path: dict[str, WrittenFile] = {}  # a sub-agent may work on the same files from a worktree
    events: list[FileEdit | Command] = [*edits, *(call for call in commands if _MAY_DISCARD.search(call.target))]
    for event in sorted(events, key=lambda one: (one.at or UNDATED, one.source_id, one.number)):
        directory = directories[event.source_id]
        if isinstance(event, Command):
            for name in _discarded_by(event.target, directory):
                for path, file in by_path.items():
                    if f"{path}/".startswith(f"{name}/"):
                        file.discard()
            continue
        if event.file not in by_path:
            by_path[event.file] = files[FileName(directory, event.file)] = WrittenFile()
        file = by_path[event.file]
        if _replaces_the_file(event):
            file.discard()
        file.remove(event)
        file.add(event)
    moved = set().union(*(file.replaced for file in files.values()))
    for file in files.values():
        file.standing = {text: line for text, line in file.standing.items() if text not in moved}
    return files


def _replaces_the_file(edit: FileEdit) -> bool:
    """Tells whether the edit writes or deletes a whole file.

    Such a tool does not show the old text; nor does one that sets a notebook cell, which is no replacement.
    """
    return edit.lines_added is not None and edit.lines_removed is None and not edit.file.endswith(".ipynb")


def _discarded_by(command: str, directory: str) -> Iterator[str]:
    """Yields the files and folders that a command deletes, or sets back to what git has."""
    for step in invocations(command):
        is_restoring = step.name == "git restore" or (step.name == "git checkout" and "--" in step.words)
        touches_only_the_index = not {"--cached", "--staged"}.isdisjoint(step.words)
        if (is_restoring or step.name in ("rm", "git rm")) and not touches_only_the_index:
            for _, word in step.operands()[step.program == "git" :]:
                yield repository_path(posixpath.normpath(joined_path(step.directory, word)), directory, directory)
