"""The real Claude Code client, talking to a scripted stand-in for the model on loopback."""

import json
import os
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def install_client(folder):
    """The client is proprietary, so it is fetched for each test run and kept nowhere."""
    command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, "@anthropic-ai/claude-code"]
    subprocess.run(command, check=True)
    return min(Path(folder).glob("node_modules/@anthropic-ai/claude-code-*/claude"), key=lambda path: len(str(path)))


def tool(name, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def text_of(request):
    """All that a request shows the model, but for the descriptions of its tools."""
    return "\n".join(_strings([request.get("system"), request["messages"]]))


def _events(block, model):
    is_call = block["type"] == "tool_use"
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    delta = {"type": "text_delta", "text": block.get("text")}
    if is_call:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block | ({"input": {}} if is_call else {"text": ""})}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if is_call else "end_turn"}, "usage": usage}
    yield "message_stop", {}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        block = {"type": "text", "text": "Done."}
        if request.get("tools") and self.path.split("?")[0] == "/v1/messages":  # the rest are the client's own chores
            self.server.requests.append(request)
            if self.server.script:
                step = self.server.script.pop(0)
                block = step(request) if callable(step) else step
        events = _events(block, request.get("model"))
        body = "".join(f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n" for name, data in events)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@dataclass
class Conversation:
    session_id: str
    requests: list
    result: dict

    @property
    def seen(self):
        """What the model had been shown by the end."""
        return text_of(self.requests[-1])


class Client:
    def __init__(self, program, server, scratch, project):
        self._program, self._server, self._project = program, server, project
        for name in ("home", "tmp"):
            (scratch / name).mkdir(exist_ok=True)
        ours = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "RETRO_HOME", "TZ", "PYTHONPATH")
        self.variables = {name: value for name, value in os.environ.items() if name in ours or name.startswith("HF_")}
        self.variables |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "HF_HOME": os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }

    def call(self, *arguments, cwd=None):
        result = subprocess.run(
            [self._program, *map(str, arguments)],
            cwd=cwd or self._project,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def expect(self, *script):
        """What the model does next, whoever starts the client. Returns the list that its requests go into."""
        self._server.requests, self._server.script = [], list(script)
        return self._server.requests

    def session(self, prompt, *script, options=()):
        """One session. Each item of the script is the model's next tool call, or makes one from the request."""
        requests = self.expect(*script)
        result = json.loads(self.call("-p", prompt, "--output-format", "json", *options))
        return Conversation(result["session_id"], requests, result)


@contextmanager
def client_with_mock(program, scratch, project):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Client(program, server, scratch, project)
        finally:
            server.shutdown()
