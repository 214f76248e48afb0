"""A stand-in on loopback for Anthropic's and OpenAI's APIs, with replies in their documented shapes."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from retro_pipeline.reflection.prompt import SCHEMA

SECRET = "ghp_" + "a1B2" * 9
CLAIM = "Inspect a commit's message with `git log` in this repository."
# In `Project.stumble`, e1 is the call that fails and e2 the one that works.
ANSWER = {name: [] for name in SCHEMA["required"]} | {"learnings": [{"text": CLAIM, "events": ["e1", "e2"]}]}
_ENDINGS = {
    "anthropic": {"done": "end_turn", "limit": "max_tokens", "declined": "refusal"},
    "openai": {"done": "stop", "limit": "length", "declined": "content_filter"},
}
_ERRORS = {401: "authentication_error", 429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}


@dataclass(frozen=True)
class Reply:
    text: str = json.dumps(ANSWER)
    ending: str = "done"
    status: int = 200
    seconds: float = 0
    raw: bytes | None = None

    def body(self, provider):
        ending = _ENDINGS[provider].get(self.ending, self.ending)
        error = {"type": _ERRORS.get(self.status, "invalid_request_error"), "message": self.text}
        if self.status != 200 and provider == "anthropic":
            return {"type": "error", "error": error}
        if self.status != 200:
            return {"error": error | {"param": None, "code": None}}
        if provider == "anthropic":
            content = [{"type": "text", "text": self.text}]
            return {"id": "msg_1", "type": "message", "role": "assistant", "content": content, "stop_reason": ending}
        choice = {"index": 0, "message": {"role": "assistant", "content": self.text}, "finish_reason": ending}
        return {"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server
        provider = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}[self.path]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with api.lock:
            api.requests.append(request)
            api.headers.append(str(self.headers))
            reply = api.script.pop(0) if api.script[1:] else api.script[0]
            api.under_way += 1
            api.most_at_once = max(api.most_at_once, api.under_way)
        api.closing.wait(reply.seconds)
        with api.lock:
            api.under_way -= 1
        body = json.dumps(reply.body(provider)).encode() if reply.raw is None else reply.raw
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("retry-after-ms", "10")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class MockApi(ThreadingHTTPServer):
    """It gives the replies of `script` in turn, and then the last one again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = [Reply()], [], []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.under_way = self.most_at_once = 0

    def address(self, provider):
        return f"http://127.0.0.1:{self.server_port}" + ("/v1" if provider == "openai" else "")


@contextmanager
def mock_api():
    with MockApi() as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield api
        finally:
            api.closing.set()
            api.shutdown()
