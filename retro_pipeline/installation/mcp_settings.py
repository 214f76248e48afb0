"""Our server in a project's `.mcp.json`."""

import re
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.installation import json_text
from retro_pipeline.installation.changes import Plan
from retro_pipeline.installation.json_files import parse_file, with_containers, without_containers

MCP_FILE, SERVER = ".mcp.json", "retro"
_SERVERS = "mcpServers"
_OUR_PROGRAM = re.compile(r"(?:.*[/\\])?retro(?:\.exe)?", re.IGNORECASE)


def server_entry(program: str) -> dict[str, Any]:
    return {"command": program, "args": ["mcp"]}


def registered_entry(plan: Plan) -> Any:
    """Returns the entry of `.mcp.json` under our server's name, whoever put it there."""
    path = plan.workspace.root / MCP_FILE
    content = parse_file(plan.text_of(MCP_FILE), path)
    if not isinstance(content, dict) or not isinstance(servers := content.get(_SERVERS, {}), dict):
        raise RetroError(f"{path} must be an object whose `{_SERVERS}` is one too. Correct it first.")
    return servers.get(SERVER)


def our_program(entry: Any) -> str | None:
    """Returns the program that the entry starts, or None unless the entry is exactly as we write it."""
    program = str(entry.get("command")) if isinstance(entry, dict) else ""
    return program if entry == server_entry(program) and _OUR_PROGRAM.fullmatch(program) else None


def add_server(plan: Plan, program: str) -> None:
    entry = registered_entry(plan)
    if entry is not None and not our_program(entry):
        plan.notes.append(f"The server `{SERVER}` in {MCP_FILE} is your own or was edited, and stays as it is.")
    elif our_program(entry) not in (program, SERVER):  # a team's shared entry stays too
        remove_server(plan)
        text = with_containers(plan, MCP_FILE, [([_SERVERS], {})])
        purpose = "the MCP server. Claude Code asks once whether to use it"
        plan.set(MCP_FILE, json_text.add(text, [_SERVERS], SERVER, server_entry(program)), purpose)


def remove_server(plan: Plan) -> None:
    text = plan.text_of(MCP_FILE)
    if is_ours := bool(our_program(registered_entry(plan))):
        text = json_text.remove(text or "", [_SERVERS, SERVER])
    plan.set(MCP_FILE, without_containers(plan, MCP_FILE, text, [[_SERVERS]] * is_ours), "takes out our MCP server")
