"""Masks secrets. Every text from a source passes through `mask` before it is cut, stored, embedded or logged.

A secret is known by its own shape (`shapes`), or by its place (`assignments`, `commands`, `urls`, `nearby`)
together with what its name promises (`names`) and what its value looks like (`values`).
"""

from retro_pipeline.core.masking.assignments import assigned_secrets
from retro_pipeline.core.masking.commands import command_secrets
from retro_pipeline.core.masking.markers import API_KEY, PASSWORD, Span
from retro_pipeline.core.masking.names import Kind, kind_of
from retro_pipeline.core.masking.nearby import nearby_secrets
from retro_pipeline.core.masking.shapes import private_keys, vendor_keys
from retro_pipeline.core.masking.urls import url_secrets
from retro_pipeline.core.masking.values import is_secret
from retro_pipeline.core.text import printable

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Any

__all__ = ["API_KEY", "PASSWORD", "mask", "mask_values", "without_private_keys"]

_MOST_PASSES = 6


def mask(text: str) -> str:
    """Replaces keys and passwords with markers and removes control characters. A second call changes nothing."""
    text = printable(text)
    # A marker can bring a name within reach of a value, so a changed text is read again.
    for _ in range(_MOST_PASSES):
        lower = text.encode("ascii", "replace").decode().lower()  # `str.lower` alone can shift the positions
        spans = vendor_keys(text) + assigned_secrets(text, lower)
        if "-" in text:
            spans += command_secrets(text)
            if "PRIVATE KEY" in text:
                spans += private_keys(text)
        if "://" in text or "@" in text:
            spans += url_secrets(text)
        if not (spans := spans or nearby_secrets(text, lower)):
            return text
        text = _replaced(text, spans)
    return API_KEY  # only a contrived text gets here, and more passes would not be linear


def without_private_keys(text: str) -> str:
    """Masks private keys ahead of a text that is masked piece by piece, since such a key spans lines.

    The lines keep their numbers.
    """
    spans = [(start, end, marker + "\n" * text.count("\n", start, end)) for start, end, marker in private_keys(text)]
    return _replaced(text, spans)


def mask_values(value: "Any", key: str = "") -> "Any":
    """Masks every text in parsed JSON. A text counts as assigned to its key, as in `{"password": "hunter2"}`."""
    if isinstance(value, dict):
        return {mask(str(name)): mask_values(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item, key) for item in value]
    if not isinstance(value, str) and type(value) is not int:
        return value
    kind = kind_of(key[-80:])
    # A number can be a password, but not a key: `"token": 1200` is a count.
    if kind and (isinstance(value, str) or kind is Kind.PASSWORD) and is_secret(printable(str(value)), kind):
        return kind.marker
    return mask(value) if isinstance(value, str) else value


def _replaced(text: str, spans: list[Span]) -> str:
    """Puts each span's marker in its place. Spans that overlap become one."""
    parts: list[str] = []
    done = 0
    for start, end, marker in sorted(spans):
        if start >= done:
            parts += text[done:start], marker
        done = max(done, end)
    return "".join(parts) + text[done:]
