"""The entries of `tools/*.toml`. docs/checks.md describes the keys."""

import os

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Any

_offered: "dict[str, dict[str, Any]]" = {}


def entries() -> "dict[str, dict[str, Any]]":
    return _offered or parsed_entries()


def offer(copy: "dict[str, dict[str, Any]]") -> None:
    """Uses these already parsed entries in place of the TOML files, which a hook has no time to parse."""
    _offered.update(copy)


def parsed_entries() -> "dict[str, dict[str, Any]]":
    import tomllib

    found: dict[str, dict[str, Any]] = {}
    folder = os.path.join(os.path.dirname(__file__), "tools")
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".toml")):
        with open(os.path.join(folder, name), "rb") as file:
            found |= tomllib.load(file)
    return found
