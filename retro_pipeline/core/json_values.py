"""Takes a value of parsed JSON as the type that it should have. One of another type counts as empty."""

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Any


def as_object(value: object) -> "dict[str, Any]":
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> "list[Any]":
    return value if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""
