"""Writes synthetic Codex rollouts, in the shapes that the real client writes."""

import json
from datetime import timedelta

from retro_pipeline.core.workspace import codex_folders
from retro_pipeline.records.events import Events
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext
from retro_pipeline_tests.helpers.project import hour

PARENT, CHILD, GRANDCHILD = (f"019d000{number}-0000-7000-8000-000000000000" for number in (1, 3, 5))
FIRST_TURN, LATER_TURN = (f"019d000{number}-0000-7000-8000-000000000000" for number in (2, 6))


def exited(code, output=""):
    return f"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{output}"


def running(process, output=""):
    return f"Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID {process}\nOutput:\n{output}"


def command_item(command, exit_code=0, output="", **fields):
    item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", command], "process_id": "1"}
    status = "failed" if exit_code else "completed"
    return item | {"status": status, "exit_code": exit_code, "aggregated_output": output} | fields


class Rollout:
    """It has the older form, with events for messages, unless its `history_mode` is "paginated"."""

    def __init__(self, project, session_id=PARENT, start=0, **meta):
        self.session_id, self.records, self._start = session_id, [], hour(start)
        self._is_paginated = meta.get("history_mode") == "paginated"
        self.add(
            "session_meta", id=session_id, **{"cwd": str(project.root), "cli_version": "0.1", "source": "cli"} | meta
        )

    def add(self, kind, **payload):
        at = self._start + timedelta(seconds=len(self.records))
        self.records.append({"timestamp": at.isoformat(), "type": kind, "payload": payload})
        return self

    def item(self, **item):
        return self.add("event_msg", type="item_completed", item={"id": f"exec-{len(self.records)}"} | item)

    def message(self, text, role="user", **fields):
        content = [{"type": "input_text", "text": text}]
        return self.add("response_item", type="message", role=role, content=content, **fields)

    def turn(self, message, turn_id=FIRST_TURN, model="example-model", sandbox=None, **started):
        self.add("event_msg", type="task_started", turn_id=turn_id, **started)
        self.add("turn_context", model=model, sandbox_policy=sandbox).message(message)
        if self._is_paginated:
            return self.item(type="UserMessage", content=[{"type": "text", "text": message}])
        return self.add("event_msg", type="user_message", message=message)

    def reply(self, text):
        if self._is_paginated:
            self.item(type="AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.add("event_msg", type="agent_message", message=text)
        return self.message(text, "assistant")

    def call(self, name, output, *items, **arguments):
        """The items come before the output, and have the call's id unless they name another."""
        call_id = self.last_call = f"{self.session_id}-{len(self.records)}"
        self.add("response_item", type="function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))
        for item in items:
            self.item(**{"id": call_id} | item)
        return self.add("response_item", type="function_call_output", call_id=call_id, output=output)

    def script(self, source, *printed, items=(), ending="completed"):
        call_id = f"{self.session_id}-{len(self.records)}"
        self.add("response_item", type="custom_tool_call", name="exec", call_id=call_id, input=source)
        for item in items:
            self.item(**item)
        output = ending if ending.startswith("aborted") else script_output(*printed, ending=ending)
        return self.add("response_item", type="custom_tool_call_output", call_id=call_id, output=output)

    def tokens(self, total, last=None):
        """A number stands for that many output tokens."""
        total, last = (one if isinstance(one, dict) else {"output_tokens": one} for one in (total, last))
        return self.add("event_msg", type="token_count", info={"total_token_usage": total, "last_token_usage": last})

    def save(self, suffix=""):
        path = codex_folders()[0] / "2026/01/05" / f"rollout-{self.session_id}{suffix}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return path


def script_output(*printed, ending="completed"):
    texts = [f"Script {ending}\nWall time 0.1 seconds\nOutput:\n", *printed]
    return [{"type": "input_text", "text": text if isinstance(text, str) else json.dumps(text)} for text in texts]


def read_in_parts(path, *cuts):
    """Reads a file as it grows to each of these numbers of lines, and then whole. Returns what the store would hold."""
    lines, cursor, tables = path.read_bytes().splitlines(keepends=True), None, ({}, {}, {}, {})
    for cut in (*cuts, len(lines)):
        path.write_bytes(b"".join(lines[:cut]))
        if conversation := transcripts.read(path, ReadContext(cursor=cursor)).conversation:
            cursor = conversation.cursor
            for table, events in zip(tables, conversation.events.by_table, strict=True):
                table |= {(event.number, getattr(event, "ordinal", 0)): event for event in events}
    return Events("", *([table[key] for key in sorted(table)] for table in tables))


def events_of(rollout):
    """Returns a rollout's events, and checks that they are the same wherever the reading of it is interrupted."""
    whole = read_in_parts(path := rollout.save())
    for cut in range(1, len(rollout.records)):
        assert read_in_parts(path, cut) == whole, f"cut after line {cut}"
    return whole
