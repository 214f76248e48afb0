"""The plan of `init` or `uninstall`, and the note of what `uninstall` needs."""

from pydantic import BaseModel

from retro_pipeline.core.changes import Changes
from retro_pipeline.core.workspace import Workspace


class Edit(BaseModel):
    path: str
    before: str
    after: str


class Receipt(BaseModel):
    """Records what `init` added. It holds no copy of a person's file, since settings may hold keys."""

    folders: list[str] = []
    files: dict[str, str] = {}  # each with the hash of what was written
    containers: dict[str, list[list[str]]] = {}  # in a settings file, the objects and arrays that were not there
    edits: list[Edit] = []

    @classmethod
    def read(cls, workspace: Workspace) -> "Receipt":
        """Reads the receipt, or returns an empty one.

        Even then `uninstall` removes our hooks and skills, which it can recognise.
        """
        try:
            return cls.model_validate_json(workspace.receipt.read_bytes())
        except (OSError, ValueError):
            return cls()


class Plan(Changes):
    def __init__(self, workspace: Workspace, receipt: Receipt) -> None:
        super().__init__(workspace.root)
        self.workspace, self.receipt = workspace, receipt
        self.notes: list[str] = []
