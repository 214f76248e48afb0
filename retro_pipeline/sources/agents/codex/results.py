"""Tells how a Codex tool call ended. Its results carry no error flag, only words, and those vary by version."""

import re
from dataclasses import dataclass

from retro_pipeline.records.events import Status
from retro_pipeline.sources.json_lines import as_object, as_string, parse_object

_END_OF_HEADER = re.compile(r"^Output:\n?", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session(?: ID)? (\S+)", re.MULTILINE)
_FAILED = re.compile(
    r"(?:(?>\w+[_/]\w+) (?:\w+ )?|collab \w+ )?failed\b|unsupported call\b|(?:execution|tool call) error:"
)


@dataclass(frozen=True)
class Result:
    status: Status
    text: str
    exit_code: int | None = None
    process: str | None = None  # set while the command is still running

    @property
    def is_of_a_process(self) -> bool:
        return self.exit_code is not None or self.process is not None


def read_result(output: str) -> Result:
    document = parse_object(output.encode("utf-8", "replace")) if output.startswith("{") else None
    if document and isinstance(code := as_object(document.get("metadata")).get("exit_code"), int):
        return Result("error" if code else "ok", as_string(document.get("output")), code)
    # Only the header counts: what the command printed may hold the same words.
    # Some versions first echo the command, which may hold them too.
    after_command = max(0, output.find("\nChunk ID: ")) if output.startswith("Command: ") else 0
    header, *printed = _END_OF_HEADER.split(output[after_command:], maxsplit=1)
    if printed and (running := _RUNNING.search(header)):
        return Result("pending", printed[0], process=running[1])
    if exited := _EXIT_CODE.search(header if printed else header[:300]):
        return Result("error" if int(exited[1]) else "ok", "".join(printed), int(exited[1]))
    opening = output[:2000].partition("\n")[0]
    if "rejected by user" in opening:
        return Result("rejected", output)
    if output == "aborted" or "aborted by user" in output[:100]:
        return Result("interrupted", output)
    return Result("error" if _FAILED.match(opening) else "ok", output)
