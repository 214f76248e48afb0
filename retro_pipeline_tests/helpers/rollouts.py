"""Writes synthetic Codex rollouts."""

import json
from datetime import timedelta

from retro_pipeline.core.workspace import codex_folders
from retro_pipeline_tests.helpers.project import hour

PARENT, CHILD, GRANDCHILD = (f"019d000{number}-0000-7000-8000-000000000000" for number in (1, 3, 5))


def exited(code, output=""):
    return f"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{output}"


class Rollout:
    def __init__(self, project, session_id=PARENT, **meta):
        self.session_id, self.records = session_id, []
        self.add(
            "session_meta", id=session_id, **{"cwd": str(project.root), "cli_version": "0.1", "source": "cli"} | meta
        )

    def add(self, kind, **payload):
        at = hour(0) + timedelta(seconds=len(self.records))
        self.records.append({"timestamp": at.isoformat(), "type": kind, "payload": payload})
        return self

    def turn(self, message, turn_id="019d0002-0000-7000-8000-000000000000"):
        self.add("event_msg", type="task_started", turn_id=turn_id).add("turn_context", model="example-model")
        self.add("response_item", type="message", role="user", content=[{"type": "input_text", "text": message}])
        return self.add("event_msg", type="user_message", message=message)

    def call(self, name, output, **arguments):
        call_id = f"{self.session_id}-{len(self.records)}"
        self.add("response_item", type="function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))
        return self.add("response_item", type="function_call_output", call_id=call_id, output=output)

    def tokens(self, total):
        return self.add("event_msg", type="token_count", info=total and {"total_token_usage": {"output_tokens": total}})

    def save(self):
        path = codex_folders()[0] / "2026/01/05" / f"rollout-{self.session_id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return path
