"""Tells how a Claude Code tool call ended, and what it did to files."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core import limits
from retro_pipeline.core.json_values import as_object
from retro_pipeline.records.events import Denier, Status
from retro_pipeline.sources.agents.claude_code.records import Record
from retro_pipeline.sources.agents.claude_code.turns import INTERRUPT

_NOT_ERRORS: dict[Status, tuple[str, ...]] = {
    "rejected": ("The user doesn't want to", "User rejected"),
    "interrupted": (INTERRUPT, "Interrupted by user"),
    "cancelled": ("Cancelled: parallel tool call", "Sibling tool call errored"),
}
# For records from before the client marked its denials.
_DENIALS: dict[Denier, re.Pattern[str]] = {
    "hook": re.compile(r"(?:Hook )?PreToolUse\b|\w+ operation blocked by hook|BLOCKED\b|Blocked by hook"),
    "permission": re.compile(
        r"Permission (?:to use|for this \w+(?: \w+)? (?:was|has been) denied)|Claude requested permissions? to"
        r"|Blocked: |This (?:Bash )?command [^\n]{0,300}?requires? approval"
        r"|[^\n]{0,300}?(?:was blocked\. For security|denied by your permission settings)"
    ),
}
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,10})\b\n?")
_REASON = re.compile(r"the user said:|reason for the rejection:")
_CHOSEN_FROM_A_MENU = "The user wants to clarify"  # the client words this reason, and marks it as any other
_PERSISTED = re.compile(r"<persisted-output>\s*[^\n]*saved to: [^\n]*?([\w-][\w.-]*)\s*\n")
_ENDS_OF_A_PERSISTED_OUTPUT = 1 << 20


class Ending(NamedTuple):
    status: Status
    output: str
    exit_code: int | None = None
    denied_by: Denier | None = None
    reason: str = ""  # what the person said on rejecting the call


def bad_ending(text: str, record: Record) -> Ending:
    """Classifies a result that is flagged as an error, which rejections, denials and interrupts are too."""
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    opening, decided_by = text.removeprefix("Error: "), as_object(record.permission_decision).get("source")
    if exited := _EXIT_CODE.match(opening):
        output = opening[exited.end() :]
        if output.lstrip().startswith(INTERRUPT):
            return Ending("interrupted", "")
        is_stopped = "<sandbox_violations>" in output
        return Ending("denied" if is_stopped else "error", output, int(exited[1]), "sandbox" if is_stopped else None)
    status = next((status for status, texts in _NOT_ERRORS.items() if opening.startswith(texts)), None)
    if status == "rejected" or record.tool_denial_kind == "user-rejected":
        reason = "".join(_REASON.split(opening, maxsplit=1)[1:]).strip()
        return Ending("rejected", "", reason="" if reason.startswith(_CHOSEN_FROM_A_MENU) else reason)
    if status:
        return Ending(status, "")
    denier = next((denier for denier, words in _DENIALS.items() if words.match(opening)), None)
    if denier or record.tool_denial_kind:
        marked: Denier | None = "hook" if decided_by == "hook" else None
        marked = "sandbox" if "sandbox" in record.tool_denial_kind else marked
        return Ending("denied", text, denied_by=marked or denier or "permission")
    return Ending("error", text)


def whole_output(text: str, transcript: Path) -> str:
    """Returns a call's whole output.

    A large one is in a file of the session's folder, which is looked for beside the transcript.
    """
    if not (persisted := _PERSISTED.match(text)):
        return text
    session = next((one.parent for one in transcript.parents if one.name == "subagents"), transcript.with_suffix(""))
    folder = session / "tool-results"
    with suppress(OSError, limits.Refused):
        if not (folder.is_symlink() or (folder / persisted[1]).is_symlink()):
            with limits.open_input(folder / persisted[1], None) as file:
                start = file.read(_ENDS_OF_A_PERSISTED_OUTPUT)
                file.seek(max(len(start), file.seek(0, 2) - _ENDS_OF_A_PERSISTED_OUTPUT))
                return (start + file.read()).decode("utf-8", "replace")
    # The preview may show passing tests and lack the failing ones, so it must not pass for the output.
    return "The output was too large for the transcript, and its file is gone."
