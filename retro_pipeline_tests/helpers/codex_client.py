"""The real Codex client, talking to a scripted stand-in for its Responses endpoint on loopback."""

import json
import os
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# The client's own catalogue decides which models call tools directly and which write scripts.
DIRECT_MODEL, CODE_MODE_MODEL = "gpt-5.5", "gpt-6.3-astra"
USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 15},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 4},
    "total_tokens": 110,
}
# Whatever else would reach for the network is switched off.
_CONFIG = """
model = "{model}"
model_provider = "mock"
sandbox_mode = "danger-full-access"
# The sandbox puts a `.git` into each folder that it may write to, and a crash leaves it there.
sandbox_workspace_write.exclude_slash_tmp = true
allow_login_shell = false
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
api_key_model_discovery = false
apps = false
plugins = false
remote_plugin = false
shell_snapshot = false

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
request_max_retries = 0
stream_max_retries = 0
"""


def install_codex(folder):
    command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, "@openai/codex"]
    subprocess.run(command, check=True)
    return next(Path(folder).glob("node_modules/@openai/codex-*/vendor/*/bin/codex"))


def function(name, **arguments):
    return {
        "type": "function_call",
        "call_id": f"call_{uuid.uuid4().hex}",
        "name": name,
        "arguments": json.dumps(arguments),
    }


def custom(name, text):
    """A call of a tool that takes free text: a patch, or in code mode a script."""
    return {"type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}", "name": name, "input": text}


def say(text):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        step = self.server.script.pop(0) if self.server.script else say("Done.")
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": step(request) if callable(step) else step},
            {"type": "response.completed", "response": response | {"usage": USAGE}},
        ]
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Person:
    """Stands for someone at an editor or the terminal interface, both of which drive `codex app-server`."""

    def __init__(self, process, server):
        self._process, self._server, self._sent = process, server, 0
        self.decision = "decline"  # the answer whenever the client asks for approval
        self.request("initialize", clientInfo={"name": "codex-tui", "version": "0"})
        self._send(method="initialized")

    def _send(self, **message):
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()

    def wait_for(self, is_awaited):
        for line in self._process.stdout:
            message = json.loads(line)
            if message.get("method", "").endswith("/requestApproval"):
                self._send(id=message["id"], result={"decision": self.decision})
            elif is_awaited(message):
                return message
        raise AssertionError("the client ended early")

    def request(self, method, **parameters):
        self._sent += 1
        self._send(id=self._sent, method=method, params=parameters)
        answer = self.wait_for(lambda message: message.get("id") == self._sent and "method" not in message)
        assert "result" in answer, answer
        return answer["result"]

    def trust_hooks(self, project):
        """Trusts the project and each of its hooks, as the terminal interface does when the person agrees."""

        def save(key, value):
            self.request("config/value/write", keyPath=key, value=value, mergeStrategy="upsert")

        save("projects", {str(project): {"trust_level": "trusted"}})
        (listed,) = self.request("hooks/list", cwds=[str(project)])["data"]
        assert (listed["errors"], listed["warnings"]) == ([], [])
        save("hooks.state", {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]})

    def start_thread(self, **settings):
        return self.request("thread/start", **settings)["thread"]["id"]

    def prompt(self, thread_id, text, *script):
        """One turn, to its end. Returns the turn's id."""
        self._server.script = list(script)
        turn_id = self.request("turn/start", threadId=thread_id, input=[{"type": "text", "text": text}])["turn"]["id"]
        self.wait_for(lambda one: one.get("method") == "turn/completed" and one["params"]["turn"]["id"] == turn_id)
        return turn_id


class Codex:
    def __init__(self, program, server, scratch, project, model):
        self._program, self._server, self._project = program, server, project
        self.home = Path(os.environ["CODEX_HOME"])
        for folder in (scratch / "home", scratch / "tmp", self.home):
            folder.mkdir(parents=True, exist_ok=True)
        (self.home / "config.toml").write_text(_CONFIG.format(model=model, port=server.server_port))
        self._variables = {name: os.environ[name] for name in ("RETRO_HOME", "PYTHONPATH") if name in os.environ}
        self._variables |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "CODEX_HOME": str(self.home),
        }

    @property
    def requests(self):
        return self._server.requests

    def call(self, *arguments, script=()):
        """Each item of the script is the model's next output, or makes one from the request."""
        self._server.script = list(script)
        result = subprocess.run(
            [self._program, *arguments],
            cwd=self._project,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    @contextmanager
    def person(self):
        with subprocess.Popen(
            [self._program, "app-server"],
            cwd=self._project,
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            (deadline := threading.Timer(180, process.kill)).start()
            try:
                yield Person(process, self._server)
            finally:
                process.communicate()  # it writes out its rollouts and ends when its input does
                deadline.cancel()


@contextmanager
def codex_with_mock(program, scratch, project, model):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        server.requests, server.script = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Codex(program, server, scratch, project, model)
        finally:
            server.shutdown()
