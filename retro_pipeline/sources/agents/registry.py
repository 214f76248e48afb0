"""The agents whose transcripts are read."""

from retro_pipeline.sources.agents import claude_code, codex

ADAPTERS = {adapter.agent: adapter for adapter in (claude_code.ADAPTER, codex.ADAPTER)}
