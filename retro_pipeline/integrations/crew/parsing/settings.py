"""Parses claude-crew's config.yaml, which lies two levels above a work folder."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from retro_pipeline.integrations.crew.parsing.values import Folder, as_count, keyed
from retro_pipeline.records import loose
from retro_pipeline.records.crew import CrewSettings

CONFIG = "config.yaml"


def _as_threshold(value: Any) -> float:
    if not 1 <= (number := loose.read_number(value)) <= 5:
        raise ValueError(f"{loose.shown(value)} is not from 1 to 5")
    return number


_KEYS: dict[str, tuple[str, Callable[[Any], float]]] = {
    "worker_max_turns": ("worker_max_turns", as_count),
    "retrospect.filter_threshold": ("threshold", _as_threshold),
    "retrospect.full_mode.max_improvements": ("max_improvements", as_count),
    "retrospect.full_mode.max_skills": ("max_skills", as_count),
    "retrospect.light_mode.max_skills": ("max_skills_in_light_mode", as_count),
}


def read_settings(root: Path) -> tuple[CrewSettings, list[str]]:
    """Returns the settings and any problems in reading them. A value that cannot be read keeps its default."""
    folder = Folder(root)
    text = folder.text(CONFIG) or ""
    has_content = any(line.strip() and not line.lstrip().startswith("#") for line in text.split("\n"))
    flat = _flattened(folder.fields(text, CONFIG) or {}) if has_content else {}
    values: dict[str, Any] = {name: folder.value(flat, key, read, CONFIG) for key, (name, read) in _KEYS.items()}
    for key in flat.keys() - _KEYS.keys():
        if places := [
            known for known in _KEYS if known not in flat and known.rpartition(".")[2] == key.rpartition(".")[2]
        ]:
            folder.problems.append(f"{CONFIG}: {key} has no effect; did you mean {' or '.join(places)}?")
    lines = re.findall(r"(?m)^worker_max_turns:[^\S\n]*[\"']?\d+(?=[\"']?\s*(?:#|$))", text)
    values["turns_line"] = lines[0] if len(lines) == 1 else None
    return CrewSettings(**{name: value for name, value in values.items() if value is not None}), sorted(folder.problems)


def _flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        name = prefix + key
        flat |= (
            _flattened(keyed(value), f"{name}.") if isinstance(value, dict) and name.count(".") < 3 else {name: value}
        )
    return flat
