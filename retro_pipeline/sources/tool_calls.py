"""A tool call in the terms that the evidence needs, whichever agent made it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Action = Literal["read", "search", "edit", "shell", "plan", "other"]
Status = Literal["pending", "ok", "error", "rejected", "interrupted", "cancelled"]


@dataclass(slots=True)
class ToolCall:
    """Its texts are not masked yet."""

    tool: str
    action: Action
    target: str  # a path, or a shell command
    line: int  # of the result, once there is one
    minute: float  # on the session's clock of active time
    status: Status = "pending"
    output: str = ""  # kept for errors and shell commands only
    other_targets: list[str] = field(default_factory=list)  # of a patch that changes several files
    made_at: datetime | None = None
    in_background: bool = False
    change: tuple[str, str] | None = None  # of an edit: the old text and the new
    refusal: str = ""  # what the user said on rejecting it
    asked_on: int = field(init=False)  # the line of the call itself

    def __post_init__(self) -> None:
        self.asked_on = self.line
