"""Parses execution_log.yaml. Its `id` is the order of launch, so entries join their tasks by `task`."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from retro_pipeline.integrations.crew.parsing.values import (
    Folder,
    as_count,
    as_name,
    as_status,
    as_text,
    is_blank,
    keyed,
    task_numbers,
)
from retro_pipeline.records import loose
from retro_pipeline.records.crew import Attempt, Status
from retro_pipeline.sources.base import in_utc

LOG = "execution_log.yaml"
_KEYS = frozenset("id role task model started finished duration_sec status error retries metadata_issues".split())


@dataclass
class Log:
    started: datetime | None
    finished: datetime | None
    status: Status | None
    attempts: dict[int, list[Attempt]] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)


def read_log(folder: Folder, zone: tzinfo) -> Log | None:
    def as_time(value: Any) -> datetime:
        return in_utc(loose.read_time(value), zone)

    if (text := folder.text(LOG)) is None or (fields := folder.fields(text, LOG)) is None:
        return None
    if not isinstance(entries := fields.get("tasks"), list):
        folder.problems.append(f"{LOG} has no list of `tasks`")
        return None
    started, finished = (folder.value(fields, key, as_time, LOG) for key in ("started", "finished"))
    log = Log(started, finished, folder.value(fields, "status", as_status, LOG))
    seen: set[tuple[int, str]] = set()
    for ordinal, entry in enumerate(map(keyed, entries), 1):
        place, role = f"{LOG}, entry {ordinal}", str(entry.get("role") or "").lower()
        numbers = [] if is_blank(entry.get("task")) else task_numbers(entry["task"])
        if len(numbers) != 1:
            # The plan's own review is a reviewer's, and belongs to no task.
            is_a_workers = role.startswith("worker") and not (as_name(role) == "reviewer" and "task" in entry)
            if is_a_workers or not (role and is_blank(entry.get("task"))):
                folder.problems.append(f"{place}: it names no `task`, and is left out")
            continue
        if (
            missing := sorted({"status", "started", "finished", "retries"} - entry.keys())
            if entry.keys() - _KEYS
            else []
        ):
            folder.problems.append(f"{place}: it has no {missing[0]}, but has {loose.shown(min(entry.keys() - _KEYS))}")
        attempt = Attempt(
            status=folder.value(entry, "status", as_status, place),
            model=folder.value(entry, "model", as_name, place),
            started=folder.value(entry, "started", as_time, place),
            finished=folder.value(entry, "finished", as_time, place),
            seconds=folder.value(entry, "duration_sec", loose.read_seconds, place),
            retries=folder.value(entry, "retries", as_count, place) or 0,
            error=folder.value(entry, "error", as_text, place),
        )
        if (key := (numbers[0], attempt.model_dump_json())) not in seen:  # an entry that was written twice is no retry
            seen.add(key)
            log.attempts.setdefault(numbers[0], []).append(attempt)
        log.roles |= {numbers[0]: as_name(role)} if role else {}
    if log.status in ("success", "partial", "failure") and (not entries or "status" not in keyed(entries[-1])):
        folder.problems.append(f"{LOG} ends in the middle of an entry, and may have been cut off")
    return log
