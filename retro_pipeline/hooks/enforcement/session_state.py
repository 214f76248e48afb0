"""What the hooks remember of a session from one call to the next. It holds no command, code or file name."""

import json
from binascii import crc32

from retro_pipeline.core.locations import RULE_STATES, file_stem
from retro_pipeline.hooks.locking import open_locked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Longer than for a log: a passing run that went unnoted would have a commit refused.
_SECONDS_FOR_THE_LOCK = 2


def state_path(state: str, session_id: str) -> str:
    return f"{state}/{RULE_STATES}/{file_stem(session_id)}.json"


def fingerprint(*parts: object) -> str:
    """Returns a hash that tells a session's texts apart, and is too short to recover one from.

    `hashlib` would cost a hook 3 ms.
    """
    return f"{crc32(ascii(parts).encode()):x}"


class ByFingerprint:
    """Acts as a mapping by names, but stores only their fingerprints.

    What the evaluator takes for a file's name may be a word that a command searches for, which must not be stored.
    """

    def __init__(self, stored: "dict[str, Any]") -> None:
        self._stored = stored

    def get(self, name: str, default: object = None) -> "Any":
        return self._stored.get(fingerprint(name), default)

    def setdefault(self, name: str, default: object) -> "Any":
        return self._stored.setdefault(fingerprint(name), default)


class SessionState:
    """Holds a session's state locked for one hook call. Its sub-agents, and parallel calls, share it."""

    def __init__(self, state: str, session_id: str) -> None:
        self._file, self._stored = open_locked(state_path(state, session_id), _SECONDS_FOR_THE_LOCK)
        try:
            content = json.loads(self._stored)
        except ValueError:  # it is new, or a hook was killed while it wrote
            content = None
        self.content: dict[str, Any] = content if isinstance(content, dict) else {}

    def __enter__(self) -> "SessionState":
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        """Saves the state.

        After an error it is cleared, since a state that has missed an event could refuse a call wrongly.
        """
        with self._file as file:
            data = b"" if error_type else json.dumps(self.content, separators=(",", ":")).encode()
            if data != self._stored:
                file.truncate(0)
                if file.write(data) != len(data):
                    raise OSError("the disk is full")
