"""Tells which session a rollout belongs to, and which of its records are only a copy of another thread's."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.limits import Refused
from retro_pipeline.core.locations import file_stem
from retro_pipeline.sources.agents.event_log import EventLog
from retro_pipeline.sources.json_lines import opening_lines, parse_object

_DEEPEST_NESTING = 8
_A_COPY_TAKES = timedelta(milliseconds=250)
_IMPORTED_TURN = "external-import-turn-"
_TIME_IN_AN_ID = slice(13)


def note_heading(meta: dict[str, Any], log: EventLog) -> None:
    heading = log.heading
    heading.session_id, heading.line = _topmost_session(log.path, meta), log.line
    # All the work of `codex exec review` is its sub-agent's, and the parent's file may be empty or missing.
    is_whole_run = _role(meta) == "review" and meta.get("originator") == "codex_exec"
    heading.is_subagent = is_subagent(meta) and not is_whole_run
    heading.client_version = as_string(meta.get("cli_version"))
    heading.branch = as_string(as_object(meta.get("git")).get("branch"))
    log.work_in(as_string(meta.get("cwd")))


def is_subagent(meta: dict[str, Any]) -> bool:
    return _role(meta) is not None or meta.get("thread_source") == "subagent"


def _role(meta: dict[str, Any]) -> Any:
    return as_object(meta.get("source")).get("subagent")


def _topmost_session(path: Path, meta: dict[str, Any]) -> str:
    """Returns the id of the session at the top of a chain of sub-agents.

    A sub-agent may have sub-agents, which in older rollouts name only their own parent.
    """
    session_id = as_string(meta.get("id"))
    for _ in range(_DEEPEST_NESTING):
        if not is_subagent(meta):
            break
        if (root := as_string(meta.get("session_id"))) and root != session_id:  # a migration fills in the thread's own
            return root
        spawn = as_object(as_object(_role(meta)).get("thread_spawn"))
        parents = (meta.get("parent_thread_id"), spawn.get("parent_thread_id"), meta.get("forked_from_id"))
        session_id = next(filter(None, map(as_string, parents)), session_id)
        if spawn.get("depth", 1) == 1 or not (meta := _meta_of(session_id, beside=path)):
            break
    return session_id


def _meta_of(thread_id: str, beside: Path) -> dict[str, Any]:
    folder = next((parent for parent in beside.parents[:4] if parent.name == "sessions"), beside.parent)
    for path in folder.rglob(f"*{file_stem(thread_id)}.jsonl*"):
        with suppress(OSError, Refused):  # that file's own reading reports it
            for line in islice(opening_lines(path), 1):
                if (meta := as_object((parse_object(line) or {}).get("payload"))).get("id") == thread_id:
                    return meta
    return {}


class Copy(msgspec.Struct, omit_defaults=True):
    """The records with which a fork, a sub-agent or an imported session opens, and which happened elsewhere."""

    made_at: datetime | None = None
    lasts_until_next_turn: bool = False

    def ends_with(self, turn_id: str | None, thread_id: str, at: datetime | None) -> bool:
        """Tells whether a record is the thread's own first. It has a `turn_id` if it starts a turn.

        `subagent_history_start_ordinal` is of no use here: a migration sets it to the end of the file.
        """
        if turn_id is not None:
            if _is_uuid7(turn_id) and _is_uuid7(thread_id):
                self.lasts_until_next_turn = turn_id[_TIME_IN_AN_ID] < thread_id[_TIME_IN_AN_ID]
                return not self.lasts_until_next_turn
            self.lasts_until_next_turn = is_imported(turn_id)
        if self.lasts_until_next_turn:
            return False
        # A fork's copies are all stamped with the time of the fork.
        return not (at and self.made_at) or at - self.made_at > _A_COPY_TAKES


def is_imported(turn_id: str) -> bool:
    return turn_id.startswith(_IMPORTED_TURN)


def _is_uuid7(identifier: str) -> bool:
    """Tells whether the id is a UUID of version 7, which sorts by the time at which it was made."""
    return identifier[13:15] == "-7"
