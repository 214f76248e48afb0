"""Counts the tokens of each reply, from its own record or, in older rollouts, from the thread's running totals."""

from typing import Any

import msgspec

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.sources.agents.event_log import EventLog

_KINDS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_MOST_TOKENS = 10**15


class Usage(msgspec.Struct, omit_defaults=True):
    totals: list[int] = []
    has_records: bool = False

    def hear_record(self, record: dict[str, Any], model: str, log: EventLog) -> None:
        self.has_records = True
        reply_id = as_string(record.get("response_id")) or f"line {log.line}"
        _note(reply_id, as_string(record.get("model")) or model, _counts(record.get("usage")), log)

    def hear_totals(self, info: dict[str, Any], model: str, log: EventLog, is_inherited: bool) -> None:
        """Notes a reply's tokens from the thread's running totals.

        The totals are repeated whenever a rate limit changes, go on in a fork, and may start again on resuming.
        """
        totals, before = _counts(info.get("total_token_usage")), self.totals or [0] * len(_KINDS)
        if not any(totals) or totals == before:
            return
        self.totals = totals
        if not (self.has_records or is_inherited):
            growth = [now - earlier for now, earlier in zip(totals, before, strict=True)]
            last = _counts(info.get("last_token_usage"))
            _note(f"line {log.line}", model, last if any(last) else totals if min(growth) < 0 else growth, log)


def _counts(usage: Any) -> list[int]:
    counts = map(as_object(usage).get, _KINDS)
    return [count if type(count) is int and 0 <= count < _MOST_TOKENS else 0 for count in counts]


def _note(reply_id: str, model: str, counts: list[int], log: EventLog) -> None:
    read, written, from_cache, to_cache = counts
    # Codex counts the cache's tokens as part of the input.
    log.reply_usage(reply_id, model, (max(0, read - from_cache - to_cache), written, from_cache, to_cache))
