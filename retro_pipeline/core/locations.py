"""The names of the files that hooks and pipeline share. Plain strings, since `pathlib` costs a hook 6 ms."""

from retro_pipeline.core.text import digest

STATE = ".claude/retro"  # in the project. It is the state folder or a link to it, and the rest are in there
STORE = "store.db"
RECEIPT = "installed.json"
SETTINGS = "settings.json"
CONSENT = "consent"
RECORDED = "retrospections"
CLEANED = "retrospections/.cleaned"  # there if the link was found missing, as `git clean` leaves it
INDEX = "index.db"
ENFORCEMENT_INDEX = "enforced.json"  # there only while a rule is enforced
SPOOL = "spool"  # one log per session
ENDED = "spool/ended"  # one empty file per session that has ended since the last run
RULE_STATES = "spool/rules"  # one file per session: what the enforced checks have seen of it
RUN_REQUESTED = "spool/run-requested"
SENSOR_TICK = "sensor-tick"
BACKGROUND_LOG = "background-run.log"

_SAFE = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_")


def file_stem(session_id: str) -> str:
    """Returns a distinct file name for any session id, also where case is ignored. An id is never trusted as a path."""
    if 0 < len(session_id) <= 100 and _SAFE.issuperset(session_id):
        return session_id
    readable = "".join(letter if letter in _SAFE else "_" for letter in session_id[:60].lower())
    return f"{readable}-{digest(session_id)}"
