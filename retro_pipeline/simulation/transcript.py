"""Builds synthetic transcripts in Claude Code's format."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

REJECTION = "The user doesn't want to proceed with this tool use."
UNREAD = "<tool_use_error>File has not been read yet. Read it first before writing to it.</tool_use_error>"


class Transcript:
    """Builds a synthetic transcript.

    Each method adds records and returns the transcript, so that calls can be chained.
    """

    def __init__(
        self,
        session_id: str,
        start: datetime,
        cwd: str = "/shop",
        model: str = "example-model-1",
        seconds_apart: int = 20,
    ) -> None:
        self.session_id, self.cwd, self.model = session_id, cwd, model
        self.usage = {"output_tokens": 50}  # of each reply
        self.records: list[dict[str, Any]] = []
        self._start, self._seconds_apart = start, seconds_apart

    def add(self, role: str, content: Any, **fields: Any) -> "Transcript":
        number = len(self.records)
        message = {"role": role, "content": content}
        if role == "assistant":
            message |= {"id": f"reply-{self.session_id}-{number}", "model": self.model, "usage": self.usage}
        record = {
            "type": role,
            "uuid": f"{self.session_id}-{number}",
            "sessionId": self.session_id,
            "timestamp": (self._start + timedelta(seconds=self._seconds_apart * number)).isoformat(),
            "cwd": self.cwd,
            "version": "2.1.0",
            "message": message,
        }
        self.records.append(record | fields)
        return self

    def prompt(self, text: str) -> "Transcript":
        return self.add("user", text)

    def reply(self, text: str) -> "Transcript":
        return self.add("assistant", [{"type": "text", "text": text}])

    def edit(self, path: str, new_lines: str) -> "Transcript":
        return self.call("Edit", path, old_string="", new_string=new_lines)

    def call(self, tool: str, target: str, output: str = "ok", is_error: bool = False, **more: str) -> "Transcript":
        call_id = f"call-{self.session_id}-{len(self.records)}"
        arguments = {"command" if tool == "Bash" else "file_path": target, **more}
        self.add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        return self.add(
            "user", [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}]
        )

    def run_tests(self, passed: bool) -> "Transcript":
        output = "41 passed" if passed else "Exit code 1\nFAILED tests/test_shop.py::test_change\n1 failed, 40 passed"
        return self.call("Bash", "pytest", output, is_error=not passed)

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.session_id}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records), "utf-8")
        return path
