"""Estimates whether a person spent a turn because the agent fell short, with a small linear model."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class FollowUp:
    """A turn that a person typed after the agent had begun."""

    line: int
    text: str
    said_before: str = ""  # the agent's last reply
    replies: Sequence[str] = ()  # the agent's, up to the person's next turn
    facts: Sequence[str] = ()  # what happened around it, such as `stopped`
    asked_before: str = ""  # the person's last turn
