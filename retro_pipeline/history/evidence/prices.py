"""What a transcript's replies are worth at list price. The prices come with genai-prices, so nothing is fetched."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.costs import TOKEN_KINDS, CostRecord
from retro_pipeline.records.events import ModelUsage
from retro_pipeline.records.policy import Price

_DECIMALS = 6


class Bill:
    def __init__(self, usage: Sequence[ModelUsage], own_prices: Mapping[str, Price]) -> None:
        """`own_prices` are the policy's, by model. They take the place of the list's."""
        self._usage = sorted(usage, key=lambda reply: reply.line)
        self._lines = [reply.line for reply in self._usage]
        prices = [price_of(reply, own_prices.get(reply.model or "")) for reply in self._usage]
        self._prices = {reply.number: price for reply, price in zip(self._usage, prices, strict=True)}
        self._spent = [0.0, *accumulate(price or 0 for price in prices)]
        self._unpriced = [0, *accumulate(price is None for price in prices)]

    def between(self, after_line: float = 0, up_to_line: float = float("inf")) -> float | None:
        """Returns the dollars of the replies in a stretch, or None if one of them has no price."""
        start, end = bisect_right(self._lines, after_line), bisect_right(self._lines, up_to_line)
        is_known = self._unpriced[start] == self._unpriced[end] and any(map(_tokens, self._usage))
        return round(self._spent[end] - self._spent[start], _DECIMALS) if is_known else None

    def by_model(self) -> list[CostRecord]:
        return [
            CostRecord(
                model=model or "",
                replies=len(own),
                cost_usd=total_price([self._prices[reply.number] for reply in own]),
                **{kind: sum(getattr(reply, kind) for reply in own) for kind in TOKEN_KINDS},
            )
            for model, own in grouped_by(self._usage, "model").items()
        ]


def total_price(prices: Sequence[float | None]) -> float | None:
    """Adds up the prices. Returns None if any of them is unknown."""
    known = [price for price in prices if price is not None]
    return round(sum(known), _DECIMALS) if len(known) == len(prices) else None


def price_of(reply: ModelUsage, own: Price | None = None) -> float | None:
    """Gives what `genai_prices.calc_price` does, which is too slow to call for every reply."""
    if not _tokens(reply):
        return 0.0
    hour = reply.at.replace(minute=0, second=0, microsecond=0) if reply.at else None
    listed = (own.input, own.output, own.cache_read, own.cache_write) if own else _list_prices(reply.model or "", hour)
    if not listed:
        return None
    prices = (*listed[:2], *(listed[0] if one is None else one for one in listed[2:]))
    context = reply.input_tokens + reply.cache_read_tokens + reply.cache_write_tokens
    counts = (getattr(reply, kind) for kind in TOKEN_KINDS)
    return float(sum(count * _in_tier(price, context) for count, price in zip(counts, prices, strict=True))) / 1e6


def _tokens(reply: ModelUsage) -> int:
    return reply.input_tokens + reply.output_tokens + reply.cache_read_tokens + reply.cache_write_tokens


@lru_cache(maxsize=4096)
def _list_prices(model: str, hour: datetime | None) -> tuple[Any, ...] | None:
    """Returns a model's list prices per million tokens, in the order of `TOKEN_KINDS`."""
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(input_tokens=1), model, genai_request_timestamp=hour).model_price
    except LookupError:
        return None
    return listed.input_mtok, listed.output_mtok, listed.cache_read_mtok, listed.cache_write_mtok


def _in_tier(price: Any, context: int) -> float:
    """Returns the price for a request with this much context, since some models cost more past a size."""
    if not hasattr(price, "tiers"):
        return float(price or 0)
    return float(next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base))
