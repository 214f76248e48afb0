"""Parses claude-crew's settings: config.yaml, local/config.yaml over it, and each run's merged copy of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.integrations.crew.parsing.values import Folder, as_count, keyed
from retro_pipeline.records import loose
from retro_pipeline.records.crew import CrewSettings

CONFIG, LOCAL_CONFIG = "config.yaml", "local/config.yaml"
_TURNS = "worker_max_turns"
_TURNS_LINE = re.compile(rf"""(?m)^["']?{_TURNS}["']?[^\S\n]*:[^\S\n]*["']?\d+(?=["']?\s*(?:#|$))""")


@dataclass(frozen=True)
class FoundSettings:
    settings: CrewSettings
    problems: list[str]
    turns_file: str  # the one whose `worker_max_turns` holds


def _as_threshold(value: Any) -> float:
    if not 1 <= (number := loose.read_number(value)) <= 5:
        raise ValueError(f"{loose.shown(value)} is not from 1 to 5")
    return number


_KEYS: dict[str, tuple[str, Callable[[Any], float]]] = {
    _TURNS: ("worker_max_turns", as_count),
    "retrospect.filter_threshold": ("threshold", _as_threshold),
    "retrospect.full_mode.max_improvements": ("max_improvements", as_count),
    "retrospect.full_mode.max_skills": ("max_skills", as_count),
    "retrospect.light_mode.max_skills": ("max_skills_in_light_mode", as_count),
}


def read_settings(root: Path) -> FoundSettings:
    """Returns the settings that the next run will get. A value that cannot be read keeps its default."""
    for name in (CONFIG, LOCAL_CONFIG):
        note_consulted(root / name)
    return _merged(root, [CONFIG, LOCAL_CONFIG])


def settings_of_run(path: Path) -> FoundSettings:
    """Returns the settings that a run had: the copy made at its start, else the crew's present ones."""
    root, own = path.parent.parent, path / CONFIG
    return (
        _merged(root, [own.relative_to(root).as_posix()])
        if own.exists() and own.stat().st_size
        else read_settings(root)
    )


def _merged(root: Path, names: list[str]) -> FoundSettings:
    """Merges the settings files. Each file overrides those before it key by key, and a null clears a key."""
    folder, values, turns_file = Folder(root), dict[str, Any](), names[0]
    for name in names:
        text = folder.text(name) or ""
        has_content = any(line.strip("- \t") and not line.lstrip().startswith("#") for line in text.split("\n"))
        flat = _flattened(folder.fields(text, name) or {}) if has_content else {}
        values |= {field: folder.value(flat, key, read, name) for key, (field, read) in _KEYS.items() if key in flat}
        for key in flat.keys() - _KEYS.keys():
            if places := [
                known for known in _KEYS if known not in flat and known.rpartition(".")[2] == key.rpartition(".")[2]
            ]:
                folder.problems.append(f"{name}: {key} has no effect; did you mean {' or '.join(places)}?")
        if _TURNS in flat:
            lines, turns_file = _TURNS_LINE.findall(text), name
            values["turns_line"] = lines[0] if len(lines) == 1 else None
    settings = CrewSettings(**{name: value for name, value in values.items() if value is not None})
    return FoundSettings(settings, sorted(folder.problems), turns_file)


def _flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        name = prefix + key
        flat |= (
            _flattened(keyed(value), f"{name}.") if isinstance(value, dict) and name.count(".") < 3 else {name: value}
        )
    return flat
