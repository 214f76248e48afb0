"""Tells whether Codex's sandbox stopped a command. The client mostly records that as a plain failure."""

import re
from typing import Any, Literal

from retro_pipeline.core.json_values import as_object

Sandbox = Literal["none", "files", "files and network"]  # what it restricts

# The system's own words for the refusals of Seatbelt, bubblewrap, Landlock and Windows.
_NO_ACCESS = re.compile(
    r"[:\]] (?:operation not permitted|read-only file system)|listen eperm|"
    r"(?:[/\\][^\s/\\]{1,200}:|errno 13\]|eacces:) (?:permission denied(?! \(p)|access is denied)|"
    r"permission denied while trying to connect"
)
_NO_NETWORK = re.compile(
    r"could not resolve host|: no such host|failure in name resolution|nodename nor servname|network is unreachable|"
    r"(?:getaddrinfo|code) (?:enotfound|eai_again)|failed to lookup address|error connecting to api\."
)
# A tool that cannot write its cache says so and goes on, and may then fail for a reason of its own.
_WARNING = re.compile(r"\bwarn(?:ing)?\b|cachewarning")
_NOT_EXECUTABLE = 126


def sandbox_of(turn_context: dict[str, Any]) -> Sandbox:
    policy = as_object(turn_context.get("sandbox_policy"))
    if policy.get("type", policy.get("mode")) not in ("read-only", "workspace-write"):
        return "none"
    return "files" if policy.get("network_access") is True else "files and network"


def has_denied(sandbox: Sandbox, output: str, exit_code: int | None) -> bool:
    if sandbox == "none" or exit_code in (0, _NOT_EXECUTABLE):
        return False
    signs = (_NO_ACCESS, _NO_NETWORK) if sandbox == "files and network" else (_NO_ACCESS,)
    lines = output.lower().split("\n")
    return any(sign.search(line) and not _WARNING.search(line) for line in lines for sign in signs)
