"""What every input format provides."""

import os
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from retro_pipeline.core.files import file_time as file_time  # the manual tells authors to import it here
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.session_record import SessionRecord

if TYPE_CHECKING:
    from retro_pipeline.sources.agents.conversations import Conversation

# Given a transcript's message ids and its last time: the ids that another file had first.
ClaimMessages = Callable[[Sequence[str], datetime], set[str]]


@dataclass(frozen=True)
class Search:
    """Where to look for input files."""

    workspace: Workspace
    project_roots: Sequence[Path]
    is_known: Callable[[Path], bool]
    # Whether a file that was read before this format's tells of a session with this id.
    is_session: Callable[[str], bool]
    # Folders that stored sessions worked in and that are gone: where the project was before it moved.
    former_roots: Set[str] = frozenset()
    # Folders that could not be listed, with the cause; finders add to it.
    unreadable: dict[Path, str] = field(default_factory=dict)

    def files_under(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        return [Path(name) for name in self.names_under(folder, suffixes)]

    def names_under(self, folder: Path, suffixes: tuple[str, ...]) -> list[str]:
        """Returns the paths of the files under a folder as strings.

        The folder may be huge, and making a `Path` takes longer than asking the disk.
        """
        found: list[str] = []
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except FileNotFoundError:
            return found
        except OSError as error:
            self.unreadable[folder] = f"the folder cannot be listed: {error.strerror}"
            return found
        for entry in entries:
            # Editors' drafts and macOS resource forks; only Claude Code's own folder is worth entering.
            if entry.name[0] == "." and entry.name != ".claude":
                continue
            try:
                if entry.name.lower().endswith(suffixes) and entry.is_file():
                    found.append(entry.path)
                elif entry.is_dir() and not _is_ours_or_a_loop(folder, folder / entry.name):
                    found += self.names_under(folder / entry.name, suffixes)
            except OSError:
                continue  # a link that leads to itself
        return found


def _is_ours_or_a_loop(folder: Path, inner: Path) -> bool:
    """Tells whether to skip a folder: a link that loops, or our own state, which holds the demo's synthetic history."""
    is_ours = (folder.name, inner.name) == (".claude", "retro")
    return is_ours or (inner.is_symlink() and folder.resolve().is_relative_to(inner.resolve()))


def _none_repeated(message_ids: Sequence[str], ends_at: datetime) -> set[str]:
    return set()


@dataclass(frozen=True)
class ReadContext:
    zone: tzinfo = UTC
    claim_messages: ClaimMessages = _none_repeated
    # Of a transcript that was read before: where that reading stopped.
    cursor: str | None = None


@dataclass
class Reading:
    """Holds the records and the problems that reading one file gave."""

    records: list[SessionRecord] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unused_reason: str | None = None
    ends_at: datetime | None = None
    # If set, records that the file no longer has were removed on purpose, even if it has a problem or none left.
    is_whole: bool = False
    # The problem may go away without the file changing, so the next run tries again.
    may_pass: bool = False
    # A transcript's events. Its one record then says only whose they are.
    conversation: "Conversation | None" = None

    def date_record(self, earlier: SessionRecord | None = None) -> None:
        """Gives a transcript's record the times of its events, with those of an `earlier` part of the file."""
        times = self.conversation.events.times if self.conversation else []
        if earlier and earlier.last_active_at and not earlier.timestamp_is_file_time:
            times += [earlier.timestamp, earlier.last_active_at]
        if times:
            record = self.records[0]
            record.timestamp, record.last_active_at, record.timestamp_is_file_time = min(times), max(times), False
            self.ends_at = record.last_active_at

    def drop_repeats(self, claim: ClaimMessages) -> None:
        """Leaves out the messages of a transcript that another file had first."""
        conversation = self.conversation
        if not (conversation and self.ends_at and (repeated := claim(conversation.message_ids, self.ends_at))):
            return
        conversation.drop(repeated)
        events = conversation.events
        is_left = events.calls or events.usage or any(turn.is_a_persons_request for turn in events.turns)
        if is_left or conversation.carried is not None:
            self.date_record()
        else:
            self.records, self.conversation, self.is_whole = [], None, not self.problems
            self.unused_reason = "only repeats another transcript"

    @property
    def problem(self) -> str | None:
        if not self.problems:
            return None
        more = f"; and {counted(len(self.problems) - 3, 'more problem')}" if len(self.problems) > 3 else ""
        return "; ".join(self.problems[:3]) + more + ("; the rest of the file was read" if self.records else "")


@dataclass(frozen=True)
class Format:
    """An input format. Raise `version` when its reader gives other results, and its files are read again."""

    name: str
    version: int
    find: Callable[[Search], Iterable[Path | str]]
    read: Callable[[Path, ReadContext], Reading]
    uses_timezone: bool = False
    # Files beside the main one that hold part of its content.
    companions: Callable[[Path], Iterable[Path]] | None = None

    def fingerprint(self, path: Path | str, timezone: str | None) -> str:
        parts = f"v{self.version} {_stamp(path)}"
        for companion in self.companions(Path(path)) if self.companions else ():
            parts += f" {_stamp(companion)}" if companion.exists() else ""
        return f"{parts} {timezone}" if timezone and self.uses_timezone else parts


def _stamp(path: Path | str) -> str:
    stat = os.stat(path)  # noqa: PTH116
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def in_utc(moment: datetime, zone: tzinfo) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
