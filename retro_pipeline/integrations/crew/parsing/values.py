"""Reads the files of a work folder, and the values in them, as a model writes them."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from retro_pipeline.core.files import read_text
from retro_pipeline.core.json_values import as_object
from retro_pipeline.core.limits import MOST_CREW_TASKS
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, printable
from retro_pipeline.records import loose
from retro_pipeline.records.crew import Quality, Status
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.sources.loose_yaml import read_yaml

Value = TypeVar("Value")
_STATUS_WORDS: dict[Status, str] = {
    "success": "succeeded successful completed complete done ok 成功 完了",
    "partial": "partial_success partially_completed incomplete 部分的 一部成功 部分成功",
    "failure": "failed fail error 失敗",
    "timeout": "timed_out time_out timedout タイムアウト",
    "skipped": "skip スキップ",
    "running": "in_progress 実行中",
}
_STATUSES: dict[str, Status] = {name: name for name in get_args(Status)}
_STATUSES |= {word: name for name, words in _STATUS_WORDS.items() for word in words.split()}
_QUALITIES: dict[Quality, str] = {"GREEN": r"green|🟢|緑", "YELLOW": r"yellow|🟡|黄", "RED": r"\bred\b|🔴|赤"}


@dataclass
class Folder:
    path: Path
    problems: list[str] = field(default_factory=list)

    def text(self, name: str | Path) -> str | None:
        """Returns the file's text, not yet masked, or None if it is missing or unreadable."""
        try:
            return printable(read_text(self.path / name))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            self.problems.append(f"{name} cannot be read: {getattr(error, 'strerror', error)}")
            return None

    def fields(self, text: str, place: str) -> dict[str, Any] | None:
        try:
            if isinstance(value := read_yaml(text), dict):
                return keyed(value)
            raise ValueError("it holds no lines of the form `key: value`")
        except ValueError as error:
            self.problems.append(f"{place}: {error}")
            return None

    def value(self, fields: dict[str, Any], key: str, read: Callable[[Any], Value], place: str) -> Value | None:
        if is_blank(fields.get(key)):
            return None
        try:
            return read(fields[key])
        except ValueError as error:
            self.problems.append(f"{place}: {key}: {error}")
            return None


def is_blank(value: Any) -> bool:
    return loose.is_nothing(value) or value in ("~", "なし", "—", "–", "ー", [], {})


def keyed(value: Any) -> dict[str, Any]:
    return {".".join(map(snake_case, str(key).split("."))): item for key, item in as_object(value).items()}


def as_text(value: Any) -> str:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return clip(mask("; ".join(map(str, parts))), 300)


def as_name(value: Any) -> str:
    """Reads the name of a persona or a model."""
    return re.sub(r"^worker[_ -]|[`*]", "", clip(mask(str(value)), 60).lower().strip("`* "))


def without_remarks(text: str) -> str:
    return re.sub(r"[(（][^)）]{0,300}+[)）]", "", text)


def as_status(value: Any) -> Status:
    if (status := _STATUSES.get(snake_case(without_remarks(str(value))))) is None:
        raise ValueError(f"{loose.shown(value)} is no known status")
    return status


def as_quality(value: Any) -> Quality:
    found = [name for name, pattern in _QUALITIES.items() if re.search(pattern, str(value).lower())]
    if len(found) != 1:
        raise ValueError(f"{loose.shown(value)} is not one of GREEN, YELLOW and RED")
    return found[0]


def as_count(value: Any) -> int:
    if (number := loose.read_number(value)) < 0 or not number.is_integer() or number > 10**9:
        raise ValueError(f"{loose.shown(value)} is not a count")
    return int(number)


def as_percent(value: Any) -> float:
    number = loose.read_number(re.sub(r"(?<!\s)\s*+(?:[%％]|/ ?100)$", "", str(value).strip()))
    if not 0 <= number <= 100:
        raise ValueError(f"{loose.shown(value)} is not from 0 to 100")
    # `0.8` and `1.0` are shares: nobody reports less than one per cent.
    return number * 100 if number <= 1 and "." in str(value) and "%" not in str(value) else number


def task_numbers(value: Any) -> list[int]:
    """Reads task numbers written as `task_1`, `Task 1, 2`, `1-3`, `[1, 2]`, or `-` for none."""
    text = unicodedata.normalize("NFKC", " , ".join(map(str, value)) if isinstance(value, list) else str(value))
    numbers: dict[int, None] = {}
    for first, last in dict.fromkeys(
        re.findall(r"(?i)(\d{1,4})(?:\.0+\b)?(?: ?[-–~〜] ?(?:task[_ ]?)?(\d{1,4}))?", text)
    ):
        numbers |= dict.fromkeys(range(int(first), int(last or first) + 1)[:MOST_CREW_TASKS])
        if len(numbers) >= MOST_CREW_TASKS:
            break
    return list(numbers)
