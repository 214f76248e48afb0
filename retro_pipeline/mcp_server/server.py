"""Serves the tools on standard input and output."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.mcp_server.schemas import short_input, short_output
from retro_pipeline.mcp_server.tools import Tools

_INSTRUCTIONS = "What earlier coding sessions in this project learned and kept getting wrong, kept by retro-pipeline."


class _Server(MCPServer[Any]):
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = short_input(tool.input_schema)
            tool.output_schema = tool.output_schema and short_output(tool.output_schema)
        return tools


def build_server(workspace: Workspace) -> MCPServer[Any]:
    """Builds the server with its tools. Nothing is loaded until a tool is called: most sessions call none."""
    server = _Server("retro", instructions=_INSTRUCTIONS, version=version("retro-pipeline"), log_level="WARNING")
    tools = Tools(workspace)
    tool: Callable[..., Any]
    for tool in (
        tools.trigger_reflection,
        tools.get_learnings,
        tools.get_failure_patterns,
        tools.get_success_factors,
        tools.get_reflection_summary,
        tools.get_measures,
        tools.get_rules,
        tools.record_retrospection,
    ):
        only_reads = tool.__name__.startswith("get_")
        hints = ToolAnnotations(read_only_hint=True) if only_reads else ToolAnnotations(destructive_hint=False)
        server.add_tool(_with_tool_errors(tool), description=" ".join(str(tool.__doc__).split()), annotations=hints)
    return server


def _with_tool_errors(tool: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Wraps a tool so that our errors reach the client, since the SDK hides the message of any error but its own."""

    @wraps(tool)
    async def call(**arguments: Any) -> Any:
        try:
            is_async = inspect.iscoroutinefunction(tool)
            return await (tool(**arguments) if is_async else asyncio.to_thread(tool, **arguments))
        except (RetroError, OSError) as error:
            raise ToolError(str(error)) from None

    return call
