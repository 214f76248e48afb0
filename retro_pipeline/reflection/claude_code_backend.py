"""Asks Claude Code without a terminal, under the user's own login: no tools, no hooks and no saved session."""

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from typing import Any

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.hooks import OFF_SWITCH
from retro_pipeline.records.loose import shown
from retro_pipeline.records.policy import Reflecting
from retro_pipeline.reflection.backend import NoAnswer, NotReached, NotSetUp, UnusableReply, check_stop_reason
from retro_pipeline.reflection.prompt import SCHEMA

# Set when the caller runs inside a session, which the new client must not take for its own.
_OF_THE_CALLERS_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR")


class HeadlessClaude:
    def __init__(self, settings: Reflecting) -> None:
        self._settings = settings
        self.identity = f"claude-code {settings.model} {settings.max_budget_usd}"
        self.address = os.environ.get("ANTHROPIC_BASE_URL")

    async def ask(self, system: str, question: str) -> object:
        if not (program := shutil.which("claude")):
            raise NotSetUp("The program `claude` is not on the PATH.")
        options = ["-p", "--output-format", "json", "--json-schema", json.dumps(SCHEMA), "--system-prompt", system]
        options += ["--tools", "", "--no-session-persistence", "--safe-mode"]
        options += ["--max-budget-usd", str(self._settings.max_budget_usd)]
        options += [f"--model={self._settings.model}"] if self._settings.model else []
        variables = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLERS_SESSION}
        # In an empty folder, so that no project's settings or instructions apply.
        with tempfile.TemporaryDirectory(prefix="retro-analyst-") as folder:
            output, errors = await _run([program, *options], question, folder, variables | {OFF_SWITCH: "1"})
        return _answer(output, errors)


async def _run(command: list[str], given: str, folder: str, variables: dict[str, str]) -> tuple[str, str]:
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=variables, start_new_session=True
        )
    except OSError as error:
        raise NotSetUp(f"{command[0]} cannot be started: {error.strerror}.") from None
    try:
        output, errors = await process.communicate(given.encode())
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):  # `claude` may be a script, whose children must end too
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise
    return output.decode("utf-8", "replace"), errors.decode("utf-8", "replace")


def _answer(output: str, errors: str) -> object:
    try:
        printed: Any = json.loads(output)
    except ValueError:
        if output.lstrip().startswith(("{", "[")):
            raise NoAnswer("Claude Code's output was cut off or malformed.") from None
        raise NotReached(f"Claude Code failed: {clip(mask(errors or output), 200) or 'it printed nothing'}") from None
    result = as_object(printed[-1] if isinstance(printed, list) and printed else printed)  # a list if `verbose` is set
    if result.get("subtype") == "error_max_budget_usd":
        raise UnusableReply("Claude Code stopped at `reflection.max_budget_usd`.")
    if result.get("is_error") and (message := clip(mask(as_string(result.get("result"))), 200)):
        raise (UnusableReply if result.get("total_cost_usd") else NotReached)(f"Claude Code failed: {message}")
    if result.get("is_error") or result.get("subtype") not in (None, "success"):
        raise UnusableReply(f"Claude Code failed: {shown(result.get('subtype'))}.")
    # The client takes the answer through a tool of its own, and older ones give no reason.
    check_stop_reason(result.get("stop_reason"), "end_turn", "stop_sequence", "tool_use", None)
    if result.get("structured_output") is None:
        raise UnusableReply("Claude Code's reply has no `structured_output`.")
    return result["structured_output"]
