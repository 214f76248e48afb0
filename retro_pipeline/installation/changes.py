"""Changes to a project's files: planned in full, shown, and only then written. What `uninstall` needs is noted."""

import difflib
from dataclasses import dataclass, field

from pydantic import BaseModel

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.masking import mask
from retro_pipeline.core.workspace import Workspace


class Edit(BaseModel):
    path: str
    before: str
    after: str


class Receipt(BaseModel):
    """What `init` added. It holds no copy of a person's file, since settings may hold keys."""

    folders: list[str] = []
    files: dict[str, str] = {}  # each with the hash of what was written
    containers: dict[str, list[list[str]]] = {}  # in a settings file, the objects and arrays that were not there
    edits: list[Edit] = []

    @classmethod
    def read(cls, workspace: Workspace) -> "Receipt":
        """Without a readable one, `uninstall` still takes out the hooks and skills, which show whose they are."""
        try:
            return cls.model_validate_json(workspace.receipt.read_bytes())
        except (OSError, ValueError):
            return cls()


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


@dataclass
class Plan:
    workspace: Workspace
    receipt: Receipt
    changes: dict[str, Change] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def text_of(self, name: str) -> str | None:
        """As the plan leaves it so far, with its byte order mark and line ends."""
        if name in self.changes:
            return self.changes[name].after
        try:
            return (self.workspace.root / name).read_bytes().decode("utf-8")
        except FileNotFoundError:
            return None
        except UnicodeDecodeError:
            raise RetroError(f"{self.workspace.root / name} is not UTF-8 text. Nothing was changed.") from None

    def set(self, name: str, text: str | None, purpose: str) -> None:
        before = self.changes.pop(name).before if name in self.changes else self.text_of(name)
        if text != before:
            self.changes[name] = Change(name, before, text, purpose)

    def write(self) -> None:
        for change in self.changes.values():
            path = self.workspace.root / change.path
            if change.after is None:
                path.unlink()
            else:
                write_if_changed(path, change.after)
