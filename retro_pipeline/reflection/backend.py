"""Defines the interface and the errors of a model backend."""

from typing import Protocol


class NoAnswer(Exception):
    """The model gave nothing to use. The message names the cause, for the user."""


class NotReached(NoAnswer):
    """The model never began to work, for want of a key or a connection, or because of a rate limit.

    Asking again later costs nothing twice.
    """


class NotSetUp(NotReached):
    """No request was even made."""


class UnusableReply(NoAnswer):
    """The model answered, and was paid, but the answer is cut off or malformed."""


class Backend(Protocol):
    identity: str  # part of the cache's key
    address: str | None  # None for the provider's own

    async def ask(self, system: str, question: str) -> object:
        """The reply, as parsed JSON or as text. Raises NoAnswer."""
