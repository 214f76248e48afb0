"""What an agent's adapter provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from retro_pipeline.core.diagnosis.known_errors import NO_MESSAGES, ErrorMessages
from retro_pipeline.sources.agents.event_log import EventLog


class Reader(Protocol):
    """Goes through one transcript's records in order, and tells the log what happened.

    It is a `msgspec.Struct` whose fields all have defaults. They are stored so that a file that has grown is read on
    from where it ended, and so must stay small and hold no text that is not masked.
    """

    def read(self, record: Any, log: EventLog) -> bool:
        """Returns whether the record is of a type that the adapter knows."""


@dataclass(frozen=True)
class Adapter:
    agent: str  # the value of `sessions.agent`
    title: str  # the agent's name in messages
    version: int  # raise it when it would give other events, and its agent's files are read again
    folders: Callable[[], Sequence[Path]]  # where the agent keeps its transcripts on this machine
    recognises: Callable[[dict[str, Any]], bool]  # whether a record can only be this agent's
    parse: Callable[[bytes], Any | None]  # makes a record of a line; None if it is no JSON object
    reader: Callable[[], Reader]
    # Whether a file that names no working directory lies where the agent keeps this project's.
    lies_with: Callable[[Path, Path], bool] = lambda path, project: False
    error_messages: ErrorMessages = NO_MESSAGES  # how its client words its own errors
    reads_by_tool: bool = True  # False if the agent reads files through the shell
