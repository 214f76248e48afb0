"""What a way of reaching a model provides."""

import ipaddress
import os
from typing import Protocol
from urllib.parse import urlsplit

TRUSTED = "RETRO_TRUSTED_HOSTS"


class NoAnswer(Exception):
    """The model gave nothing to use. The message names the cause, for the user."""


class NotReached(NoAnswer):
    """It never began to work: no key, no connection, a rate limit. Asking again later costs nothing twice."""


class NotSetUp(NotReached):
    """No request was even made."""


class UnusableReply(NoAnswer):
    """It answered, and was paid, but the answer is cut off or malformed."""


class Backend(Protocol):
    identity: str  # part of the cache's key
    address: str | None  # None for the provider's own

    async def ask(self, system: str, question: str) -> object:
        """The reply, as parsed JSON or as text. Raises NoAnswer."""


def is_on_this_machine(address: str | None) -> bool:
    try:
        host = urlsplit(address or "").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_trusted(address: str) -> bool:
    """A policy comes with a repository, so its word alone must not send sessions off the machine."""
    hosts = os.environ.get(TRUSTED, "").lower().replace(",", " ").split()
    return is_on_this_machine(address) or urlsplit(address).hostname in hosts
