"""A session's log: its draws, deliveries and interventions. Hooks remember by it, and the pipeline reads it."""

import json
import time
from collections.abc import Iterable

from retro_pipeline.core import holdout
from retro_pipeline.core.locations import SPOOL, file_stem
from retro_pipeline.hooks.locking import open_locked

TYPE_CHECKING = False  # the index needs sqlite3, which the hooks for rules do without
if TYPE_CHECKING:
    from retro_pipeline.hooks.index import Item

INTERVENTION = "intervention"
MOST_CHARACTERS = 3900
_SECONDS_FOR_THE_LOCK = 0.25

Entry = dict[str, object]


def log_path(state: str, session_id: str) -> str:
    return f"{state}/{SPOOL}/{file_stem(session_id)}.jsonl"


class SessionLog:
    """Holds a session's log open and locked for one hook call.

    A hook that is installed both as a plugin and in settings runs twice at once.
    """

    def __init__(self, state: str, session_id: str, holdout_rate: float, now: float | None = None) -> None:
        self.session_id, self.now = session_id, round(time.time() if now is None else now, 3)
        self._file, content = open_locked(log_path(state, session_id), _SECONDS_FOR_THE_LOCK)
        self._is_cut_off = bool(content) and not content.endswith(b"\n")
        self.entries = [entry for line in content.splitlines() if (entry := parse_entry(line))]
        # A session keeps the rate that it began with, or a change of policy would redraw it. Rules know no rate.
        first = next((one.get("holdout_rate") for one in self.entries if one.get("event") != INTERVENTION), None)
        self.holdout_rate = first if isinstance(first, int | float) else holdout_rate

    def __enter__(self) -> "SessionLog":
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def note(self, event: str, **facts: object) -> None:
        self._append([{"event": event, **facts}])

    def _append(self, entries: list[Entry]) -> None:
        common = {"session_id": self.session_id, "at": self.now, "holdout_rate": self.holdout_rate}
        entries = [entry | common for entry in entries]
        data = ("\n" * self._is_cut_off + "".join(json.dumps(entry) + "\n" for entry in entries)).encode()
        if self._file.write(data) != len(data):
            raise OSError("the disk is full")
        self._is_cut_off = False
        self.entries += entries

    def deliver(
        self, heading: str, items: "Iterable[Item]", route: str, listener: str = "", again: bool = False
    ) -> str:
        """Draws for the items that fit, logs them, and returns the text of those that the session may see.

        What fits is settled before the draw, and a withheld item's place stays empty: otherwise being eligible would
        depend on the draw. `listener` is a sub-agent's id. With `again`, what was delivered before is repeated.
        """
        known, fitting = self.drawn(listener), []
        room = MOST_CHARACTERS - len(heading)
        for item in {item.item_id: item for item in items}.values():
            if (again or item.item_id not in known) and len(item.line) < room:
                room -= len(item.line) + 1
                fitting.append(item)
        if all(item.is_minor for item in fitting):
            return ""
        shown = self.apply_holdout(fitting, route, listener)
        return "\n".join([heading, *(item.line for item in shown)]) if shown else ""

    def drawn(self, listener: str) -> dict[object, Entry]:
        drawn = [entry for entry in self.entries if entry.get("event") == "draw"]
        return {entry.get("id"): entry for entry in drawn if entry.get("listener", "") == listener}

    def apply_holdout(self, items: "Iterable[Item]", route: str, listener: str = "") -> "list[Item]":
        """Returns the items that the session may see. Each is drawn for once, and that holds on every route."""
        known, shown, entries = self.drawn(listener), [], []
        for item in items:
            if not (entry := known.get(item.item_id)):
                withheld, probability, is_control = draw(self.session_id, item, self.holdout_rate)
                entry = {"event": "draw", "id": item.item_id, "kind": "fix" if item.kind == "fix" else "lesson"}
                entry |= {"route": route, "withheld": withheld, "probability": probability, "is_control": is_control}
                entries.append(entry | {"listener": listener} if listener else entry)
            if not entry.get("withheld"):
                shown.append(item)
        if entries:
            self._append(entries)  # first, since what is not logged must not be shown
        return shown


def draw(session_id: str, item: "Item", holdout_rate: float) -> tuple[bool, float, bool]:
    """Returns whether the item is withheld, the chance of that, and whether the session is in the control group."""
    is_control = holdout.is_control(session_id, holdout_rate)
    if item.kind == "fix":
        # It is given after its error, so no trial can show that it prevents it. Only the control group goes without.
        return is_control, round(holdout.control_chance(holdout_rate), 6), is_control
    if item.kind == "candidate":
        return is_control, 0, is_control  # it is not on trial
    return holdout.is_withheld(session_id, item.item_id, holdout_rate), holdout_rate, is_control


def parse_entry(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None
