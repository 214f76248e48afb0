"""Observations in the form `[What] ... [Evidence] ...`."""

import re


def tagged_parts(observation: str) -> dict[str, str]:
    """Each part by its tag, in lower case."""
    _, *parts = re.split(r"\[([A-Za-z_]+)\]:?", observation)
    return {tag.lower(): text.strip() for tag, text in zip(parts[::2], parts[1::2], strict=True)}
