"""Tells how a Codex tool call ended. Its results carry no error flag, only words, and those vary by version."""

import re
from dataclasses import dataclass

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.records.events import Denier, Status
from retro_pipeline.sources.json_lines import parse_object

_END_OF_HEADER = re.compile(r"^Output:\n?", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session(?: ID)? (\d{1,20})\b", re.MULTILINE)
_ABORTED = re.compile(r"(?:Wall time:? [^\n]*\n)?aborted(?: by user\b|\Z)")
_FAILED = re.compile(
    r"(?:(?>\w+[_/]\w+) (?:\w+ )?|collab \w+ )?failed\b|unsupported (?:custom tool )?call\b|"
    r"(?:execution|tool call) error:|unable to (?:locate|process) image"
)
# The client's wrapping of the reason why a command did not start. The command in it may span lines.
_NOT_STARTED = re.compile(r"\w+ failed(?: for `.*?`)?: (?:CreateProcess \{ message: \"(?:Rejected\(\\\")?)", re.DOTALL)
_BY_THE_SANDBOX = re.compile(
    r"\w+ failed(?: for `.*?`)?: (?:SandboxDenied|CreateProcess[^(]*\(Sandbox\(Denied)", re.DOTALL
)
_BY_A_HOOK = re.compile(r"(?:Command|Tool call) blocked by \w+ hook")
_BY_THE_PERSON = re.compile(
    r"(?:exec command |patch |command )?rejected by user\b|user (?:rejected|cancelled) MCP tool"
)
_BY_A_PERMISSION = re.compile(
    r"approval (?:policy is|request failed|required by policy)|(?:patch|exec command) rejected:|"
    r"This action was rejected|blocked by policy|`.*?` rejected: ",
    re.DOTALL,
)


@dataclass(frozen=True)
class Result:
    status: Status
    text: str = ""
    exit_code: int | None = None
    process: str = ""  # set while the command is still running
    denied_by: Denier | None = None

    @classmethod
    def of_exit(cls, exit_code: int, text: str) -> "Result":
        return cls("error" if exit_code else "ok", text, exit_code)

    @property
    def is_of_a_process(self) -> bool:
        return self.exit_code is not None or bool(self.process)


def read_result(output: str) -> Result:
    document = parse_object(output.encode("utf-8", "replace")) if output.startswith("{") else None
    if document and type(code := as_object(document.get("metadata")).get("exit_code")) is int:
        return Result.of_exit(code, as_string(document.get("output")))
    if refusal := _refusal(output):
        return refusal
    # Only the header counts: what the command printed may hold the same words.
    # Some versions first echo the command, which may hold them too.
    after_command = max(0, output.find("\nChunk ID: ")) if output.startswith("Command: ") else 0
    header, *printed = _END_OF_HEADER.split(output[after_command:], maxsplit=1)
    if printed and (running := _RUNNING.search(header)):
        return Result("pending", printed[0], process=running[1])
    if exited := _EXIT_CODE.search(header if printed else header[:300]):
        return Result.of_exit(int(exited[1]), "".join(printed))
    return Result("error" if _FAILED.match(output) else "ok", output)


def _refusal(output: str) -> Result | None:
    if _ABORTED.match(output):
        return Result("interrupted", output)
    if _BY_THE_SANDBOX.match(output):
        return Result("denied", output, denied_by="sandbox")
    if _BY_A_HOOK.match(output):
        return Result("denied", output, denied_by="hook")
    reason = output[wrapping.end() :] if (wrapping := _NOT_STARTED.match(output)) else output
    if _BY_THE_PERSON.match(reason):
        return Result("rejected", output)
    return Result("denied", output, denied_by="permission") if _BY_A_PERMISSION.match(reason) else None
