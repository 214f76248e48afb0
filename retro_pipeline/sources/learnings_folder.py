"""`.learnings/LEARNINGS.md` and `ERRORS.md`: logs that an agent keeps across sessions. An entry names no session."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, printable
from retro_pipeline.records import loose
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.session_record import EntryRecord, SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search, file_time, in_utc

_FILES = ("learnings.md", "errors.md")
_ENTRY = re.compile(
    r" {0,3}#{1,3}\s*\[?(?P<id>[A-Z]{3,4}-(?:\d{6}|YYYY)[\w-]{0,40}|(?:LRN|ERR)-[\w-]{1,40})\]?:?\s*(?P<label>.*)",
    re.IGNORECASE,
)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_LABELLED = re.compile(r"\s*(?:[-*+]\s+)?(?:\*\*)?([A-Za-z][\w -]{1,24}?)(?:\*\*)?\s*:(?:\*\*)?\s+(.*)")
_SECTIONS = frozenset("summary details context error suggested_action suggested_fix metadata resolution".split())
_COMMENT = re.compile(r"^<!--.*?(?:(-->)|\Z)", re.DOTALL | re.MULTILINE)
_LONGEST_TEXT = 2000


@dataclass
class _Entry:
    line: int
    heading: re.Match[str]
    sections: dict[str, list[str]] = field(default_factory=lambda: {"": []})

    def text(self, *names: str) -> str | None:
        lines = [line for name in names for line in self.sections.get(name, ()) if line.strip() != "---"]
        return clip(mask("\n".join(lines)), _LONGEST_TEXT) or None

    @property
    def labels(self) -> dict[str, str]:
        found = map(_LABELLED.fullmatch, reversed([*self.sections[""], *self.sections.get("metadata", ())]))
        return {snake_case(label[1]): mask(label[2]).strip() for label in found if label}


def find(search: Search) -> Iterator[Path]:
    for root in search.project_roots:
        yield from (path for path in search.files_under(root / ".learnings", (".md",)) if path.name.lower() in _FILES)


def _entries(text: str, problems: list[str]) -> list[_Entry]:
    """Splits the text into entries. Headings inside a code fence are part of an error's text, or of the template."""
    entries: list[_Entry] = []
    section: list[str] | None = None
    fence, fence_line = "", 0
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n") if comment[1] else comment[0], text)
    for number, line in enumerate(text.split("\n"), 1):
        mark = _FENCE.fullmatch(line)
        if mark and not fence and mark[1][0] not in mark[2]:
            fence, fence_line = mark[1], number
        elif mark and fence and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
        elif not fence and (heading := _ENTRY.fullmatch(line)):
            entries.append(_Entry(number, heading))
            section = entries[-1].sections[""]
        elif entries and not fence and (title := _HEADING.fullmatch(line)) and _opens_a_section(title):
            section = entries[-1].sections.setdefault(snake_case(title[2]), [])
        elif section is not None:
            section.append(line)
    if fence:
        problems.append(f"line {fence_line}: a code fence is never closed, so any entries after it are part of it")
    return entries


def _opens_a_section(title: re.Match[str]) -> bool:
    """Tells whether the heading starts a section of an entry.

    A deeper heading belongs to its section, and a line with one `#` is likelier an error's text.
    """
    return snake_case(title[2]) in _SECTIONS or len(title[1]) in (2, 3)


def read(path: Path, context: ReadContext) -> Reading:
    reading, seen = Reading(), Counter[str]()
    try:
        text = printable(read_text(path))
    except ValueError as error:
        return Reading(problems=[str(error)])
    entries = _entries(text, reading.problems)
    reading.is_whole = bool(text.strip()) and not reading.problems
    for entry in entries:
        written_id = entry.heading["id"].upper()
        if "YYYY" in written_id or not written_id.startswith(("LRN-", "ERR-")):
            continue  # the template, or a feature request
        if not (content := _content(entry)):
            reading.problems.append(f"line {entry.line}: {written_id} has no summary")
            continue
        try:
            logged_at = in_utc(loose.read_time(entry.labels.get("logged") or written_id[4:12]), context.zone)
        except ValueError as error:
            logged_at = None
            reading.problems.append(f"line {entry.line}: Logged: {error}; the file's time was taken")
        seen[written_id] += 1  # agents count badly, and ids repeat
        record = SessionRecord(
            session_id=written_id + (f"#{seen[written_id]}" if seen[written_id] > 1 else ""),
            kind="entry",
            source="learnings-folder",
            line=entry.line,
            timestamp=logged_at or file_time(path),
            timestamp_is_file_time=logged_at is None,
            project_root=str(next(folder.parent for folder in path.parents if folder.name == ".learnings")),
            entry=content,
        )
        reading.records.append(record)
    if not (reading.records or reading.problems):
        reading.unused_reason = "no entry in it"
    return reading


def _content(entry: _Entry) -> EntryRecord | None:
    labels = entry.labels
    if not (summary := entry.text("summary") or entry.text("details") or entry.text("error")):
        return None
    count = re.match(r"\d{1,6}", labels.get("recurrence_count", ""))
    return EntryRecord(
        kind="error" if entry.heading["id"].upper().startswith("ERR") else "learning",
        label=clip(mask(entry.heading["label"]), 100) or None,
        summary=summary,
        details=entry.text("details", "context"),
        error=entry.text("error"),
        advice=entry.text("suggested_action", "suggested_fix"),
        resolution=entry.text("resolution"),
        recurrences=max(1, int(count[0])) if count else 1,
        pattern_key=clip(labels.get("pattern_key", ""), 100) or None,
        tags=[clip(tag, 60) for tag in labels.get("tags", "").split(",") if tag.strip()],
        **{name: snake_case(labels.get(name, ""))[:40] or None for name in ("status", "priority", "area")},
    )


FORMAT = Format("learnings-folder", version=2, find=find, read=read, uses_timezone=True)
