"""Changes to a project's files: planned in full, shown, and only then written."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import refuse_links_from_clone, write_if_changed
from retro_pipeline.core.masking import mask


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None
    after: str | None
    purpose: str

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    @property
    def diff(self) -> list[str]:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        return [mask(line) for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:] if line[0] != "@"]


class Changes:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: dict[str, Change] = {}

    def text_of(self, name: str) -> str | None:
        """Returns the file's text as the planned changes leave it, with its byte order mark and line ends."""
        if name in self.changes:
            return self.changes[name].after
        try:
            return (self.root / name).read_bytes().decode("utf-8")
        except FileNotFoundError:
            return None
        except UnicodeDecodeError:
            raise RetroError(f"{self.root / name} is not UTF-8 text. Nothing was changed.") from None

    def set(self, name: str, text: str | None, purpose: str = "") -> None:
        before = self.changes.pop(name).before if name in self.changes else self.text_of(name)
        if text != before:
            refuse_links_from_clone(self.root / name)
            self.changes[name] = Change(name, before, text, purpose)

    def write(self) -> None:
        """Writes the planned changes. If one file cannot be written, those before it are restored."""
        written: list[Change] = []
        try:
            for change in self.changes.values():
                self._put(change.path, change.after)
                written.append(change)
        except OSError:
            for change in written:
                self._put(change.path, change.before)
            raise

    def _put(self, name: str, text: str | None) -> None:
        if text is None:
            (self.root / name).unlink()
        else:
            # Not private, since these are for the team to share.
            write_if_changed(self.root / name, text, is_private=False, is_only_copy=True)
