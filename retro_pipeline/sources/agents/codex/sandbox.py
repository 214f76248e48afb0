"""Tells whether Codex's sandbox stopped a command. The client mostly records that as a plain failure."""

from typing import Any, Literal

from retro_pipeline.core.diagnosis.sandbox_signs import shows_a_denial
from retro_pipeline.core.json_values import as_object

Sandbox = Literal["none", "files", "files and network"]  # what it restricts

_NOT_EXECUTABLE = 126


def sandbox_of(turn_context: dict[str, Any]) -> Sandbox:
    policy = as_object(turn_context.get("sandbox_policy"))
    if policy.get("type", policy.get("mode")) not in ("read-only", "workspace-write"):
        return "none"
    return "files" if policy.get("network_access") is True else "files and network"


def has_denied(sandbox: Sandbox, output: str, exit_code: int | None) -> bool:
    if sandbox == "none" or exit_code in (0, _NOT_EXECUTABLE):
        return False
    return shows_a_denial(output, restricts_network=sandbox == "files and network")
