"""Defines the interface and the errors of a model backend."""

from typing import Protocol

from retro_pipeline.records.loose import shown

_CUT_OFF = "The model's reply was cut off at its limit of tokens."
_REFUSED = "The model declined to answer."
_WHY_IT_STOPPED = {
    "max_tokens": _CUT_OFF,
    "model_context_window_exceeded": _CUT_OFF,
    "length": _CUT_OFF,
    "refusal": _REFUSED,
    "content_filter": _REFUSED,
    "schema_enforcement_failed": "The model's reply did not keep to the schema.",
}


class NoAnswer(Exception):
    """The model gave nothing to use. The message names the cause, for the user."""


class NotReached(NoAnswer):
    """The model never began to work, for want of a key or a connection, or because of a rate limit.

    Asking again later costs nothing twice.
    """


class NotSetUp(NotReached):
    """The backend is not set up, so no request was made."""


class UnusableReply(NoAnswer):
    """The model answered, and was paid, but the answer is cut off or malformed."""


def check_stop_reason(reason: object, *complete: str | None) -> None:
    """Raises UnusableReply unless the reason is one of `complete`. Providers add reasons, so no other is trusted."""
    if reason in complete:
        return
    if reason is None:
        raise UnusableReply("The reply is malformed: it does not say why the model stopped.")
    raise UnusableReply(_WHY_IT_STOPPED.get(str(reason), f"The model stopped before it was done: {shown(reason)}."))


class Backend(Protocol):
    identity: str  # part of the cache's key
    address: str | None  # None for the provider's own

    async def ask(self, system: str, question: str) -> object:
        """The reply, as parsed JSON or as text. Raises NoAnswer."""
