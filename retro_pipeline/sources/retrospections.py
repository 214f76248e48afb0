"""Retrospection files, as models really write them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from retro_pipeline.core import limits
from retro_pipeline.core.files import read_text
from retro_pipeline.core.text import printable
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.retrospection import (
    Retrospection,
    WrittenFailure,
    WrittenLearning,
    WrittenSignal,
    explain,
    list_items,
)
from retro_pipeline.records.session_record import FailureRecord, LearningRecord, SessionRecord
from retro_pipeline.sources import saved_copies
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search, file_time, in_utc
from retro_pipeline.sources.loose_json import Document, find_documents
from retro_pipeline.sources.loose_yaml import looks_like_yaml, read_yaml
from retro_pipeline.sources.retrospection_keys import standard_fields, unread_note

_CONTENT_FIELDS = frozenset({"intent", "outcome", "learnings", "failures", "preference_signals"})
# An item needs one of these to say anything.
_TEXT_FIELDS = {"learnings": ("insight",), "failures": ("description", "root_cause", "mode")}
_WRAPPERS = ("retrospection", "retrospections", "retrospective", "retrospectives", "sessions")
_TAKEN_AS_STATED = Retrospection.model_fields.keys() - {
    "session_id", "timestamp", "learnings", "failures", "preference_signals",
}  # fmt: skip


@dataclass(frozen=True)
class Defaults:
    """Holds the values for the fields that a retrospection leaves out."""

    session_id: str
    timestamp: datetime
    zone: tzinfo


def find(search: Search) -> Iterator[str]:
    for root in search.project_roots:
        yield from search.names_under(root / RETROSPECTIONS, (".json", ".jsonl", ".ndjson"))
        yield from map(str, saved_copies.standing_in(Workspace(root)))


def read(path: Path, context: ReadContext) -> Reading:
    try:
        text = read_text(path, limits.COLLECTION)
        return parse(text, Defaults(printable(path.stem), file_time(path), context.zone))
    except ValueError as error:
        return Reading(problems=[str(error)])


def parse(text: str, defaults: Defaults) -> Reading:
    """Reads every retrospection in the text.

    One that is broken or ambiguous is left out, with its cause. Raises Refused.
    """
    reading = Reading()
    documents = list(find_documents(text))
    count = 0
    for document in documents:
        if document.problem:
            reading.problems.append(document.problem)
            count += 1
            continue
        for written, line in _candidates(document):
            count += 1
            try:
                session_id = defaults.session_id if count == 1 else f"{defaults.session_id}-{count}"
                fields = _fields(written, line, reading.problems)
                reading.records.append(_record(fields, document, line, session_id, defaults))
            except ValidationError as error:
                reading.problems.append(f"line {_line_of_problem(error, document, line)}: {explain(error)}")
            except ValueError as error:
                reading.problems.append(f"line {line}: {error}")
    if not count:
        cause = "the file is empty" if not text.strip() else "it holds no JSON object"
        reading.problems.append(cause)
    return reading


def _candidates(document: Document) -> Iterator[tuple[Any, int]]:
    value = document.value
    lines = iter(document.object_lines)
    if not isinstance(value, dict | list):
        return
    if isinstance(value, list):
        yield from ((item, next(lines, document.line) if isinstance(item, dict) else document.line) for item in value)
        return
    # {"retrospection": {...}} and {"retrospections": [...]}
    wrapped = [inner for key, inner in value.items() if str(key).lower() in _WRAPPERS]
    if len(wrapped) == 1 and isinstance(wrapped[0], dict | list) and not _CONTENT_FIELDS & value.keys():
        outer = {key: item for key, item in value.items() if item is not wrapped[0]}
        items = wrapped[0] if isinstance(wrapped[0], list) else wrapped
        if len(str(outer)) * len(items) > limits.COLLECTION.size:
            raise limits.Refused(f"the fields that its records share would expand past {limits.COLLECTION}")
        for item in items:
            is_object = isinstance(item, dict)
            first = next((text for text in item.values() if isinstance(text, str)), None) if is_object else None
            yield outer | item if is_object else item, document.line_of(first, document.line)
    else:
        yield value, document.line


def written_objects(text: str) -> list[Any]:
    """Returns the objects in a JSON or YAML text that may be retrospections, unchecked.

    Raises ValueError if any of it is broken.
    """
    documents = [Document(1, read_yaml(text))] if looks_like_yaml(text) else list(find_documents(text))
    if problem := next((document.problem for document in documents if document.problem), None):
        raise ValueError(problem)
    if not (objects := [written for document in documents for written, _ in _candidates(document)]):
        raise ValueError("It holds no JSON object and no YAML keys." if text.strip() else "The input is empty.")
    return objects


def content_fields(written: Any) -> dict[str, Any]:
    fields = standard_fields(written) if isinstance(written, dict) else {}
    if not _CONTENT_FIELDS & fields.keys():
        raise ValueError("not a retrospection: it has no intent, outcome, learnings or failures")
    return fields


def drop_empty_items(fields: dict[str, Any]) -> list[str]:
    """Removes the learnings and failures that have no text, and returns a problem for each list that had one."""
    problems = []
    for name, keys in _TEXT_FIELDS.items():
        items = fields.get(name, [])
        fields[name] = [one for one in items if not isinstance(one, dict) or list_items([*map(one.get, keys)])]
        if len(fields[name]) < len(items):
            problems.append(f"one of its {name} has no {keys[0]}")
    return problems


def _fields(written: Any, line: int, problems: list[str]) -> dict[str, Any]:
    fields = content_fields(written)
    if note := unread_note(written):
        problems.append(f"line {line}: {note}")
    problems += [f"line {line}: {problem}, and is left out" for problem in drop_empty_items(fields)]
    try:
        if "time_spent_minutes" in fields:
            Retrospection(time_spent_minutes=fields["time_spent_minutes"])
    except ValidationError as error:  # no figure rests on it, so it must not cost the whole session
        problems.append(f"line {line}: {explain(error)}")
        del fields["time_spent_minutes"]
    if "preference_signals" not in fields:
        return fields
    signals = list_items(fields["preference_signals"])
    fields["preference_signals"] = []
    for number, signal in enumerate(signals):
        try:
            WrittenSignal.model_validate(signal)
            fields["preference_signals"].append(signal)
        except ValidationError as error:  # one bad signal is not worth losing the session for either
            problems.append(f"line {line}: preference_signals[{number}]: {explain(error)}")
    return fields


def _record(
    fields: dict[str, Any], document: Document, line: int, session_id: str, defaults: Defaults
) -> SessionRecord:
    stated = Retrospection.model_validate(fields)
    learning_lines = _item_lines(fields.get("learnings"), WrittenLearning, document, line)
    failure_lines = _item_lines(fields.get("failures"), WrittenFailure, document, line)
    return SessionRecord(
        session_id=stated.session_id or session_id,
        kind="retrospection",
        source="retrospection",
        line=line,
        timestamp=in_utc(stated.timestamp or defaults.timestamp, defaults.zone),
        timestamp_is_file_time=stated.timestamp is None,
        learnings=[
            LearningRecord(**vars(learning), line=learning_line)
            for learning, learning_line in zip(stated.learnings, learning_lines, strict=True)
        ],
        failures=[
            FailureRecord(
                mode=failure.mode,
                root_cause=failure.root_cause,
                prevention=failure.prevention,
                from_tool_output=failure.from_tool_output,
                description=failure.description or failure.root_cause or str(failure.mode).replace("_", " "),
                line=failure_line,
            )
            for failure, failure_line in zip(stated.failures, failure_lines, strict=True)
        ],
        signals=[
            SignalRecord(**signal.model_dump(), line=document.line_of(signal.statement, line))
            for signal in stated.preference_signals
        ],
        **{name: getattr(stated, name) for name in _TAKEN_AS_STATED},
    )


def _item_lines(
    written: Any, model: type[WrittenLearning | WrittenFailure], document: Document, record_line: int
) -> list[int]:
    lines: list[int] = []
    for item in list_items(written):
        text = model.known_fields(item).get(model.main_field) if isinstance(item, dict) else item
        lines.append(document.line_of(text, lines[-1] if lines else record_line))
    return lines


def _line_of_problem(error: ValidationError, document: Document, record_line: int) -> int:
    problem = error.errors()[0]
    if isinstance(problem["input"], str) or len(problem["loc"]) != 1:
        return document.line_of(problem["input"], record_line)
    return document.line_of(problem["loc"][0], record_line)


FORMAT = Format("retrospection", version=6, find=find, read=read, uses_timezone=True)
