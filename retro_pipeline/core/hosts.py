"""Decides which of the addresses in a policy may be sent anything."""

import ipaddress
import os
from urllib.parse import urlsplit

TRUSTED = "RETRO_TRUSTED_HOSTS"


def is_on_this_machine(address: str | None) -> bool:
    try:
        host = urlsplit(address or "").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def untrusted_host_reason(address: str) -> str | None:
    """Returns why nothing may be sent to the address, or None if it is trusted.

    A policy comes with a repository, so its word alone must not send sessions off the machine.
    """
    hosts = os.environ.get(TRUSTED, "").lower().replace(",", " ").split()
    if is_on_this_machine(address) or urlsplit(address).hostname in hosts:
        return None
    return f"The policy's address {address} is on another machine. Name its host in {TRUSTED}."
