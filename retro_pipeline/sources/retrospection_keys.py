"""Finds a retrospection's fields under the other names that models give them, and tells what no field takes."""

import re
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from retro_pipeline.core.text import is_sentence, listed
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.loose import is_nothing, shown
from retro_pipeline.records.retrospection import Retrospection, WrittenFailure, WrittenLearning, list_items

_Model = type[Retrospection | WrittenLearning | WrittenFailure]
ITEM_MODELS: dict[str, _Model] = {"learnings": WrittenLearning, "failures": WrittenFailure}
# Unlike a model's synonyms, these keys may mean something else, and are taken only if their value suits the field.
_LIKELY_KEYS: dict[_Model, dict[str, str]] = {
    Retrospection: {
        "session_id": r"session",
        "timestamp": r"(?:date_?)?time|ts|created|(?:recorded|completed|finished|ended|started)_at|session_date",
        "intent": r"(?:(?:user|session|main|primary|original)_)?(?:task|goals?|intent|objective|purpose|aim|request)"
        r"(?:_(?:description|summary|name))?",
        "outcome": r"(?:final|overall|session|task)_(?:outcome|result|status)|success(?:ful)?|succeeded|verdict",
        "learnings": r"(?!.*(?:applied|used|cited))(?:\w+_)?"
        r"(?:learn(?:ings?|ed|t)|lessons?|insights?|take_?aways?|discoveries)",
        "failures": r"(?:\w+_)?(?:failures?|mistakes?|went_wrong)(?:_made)?"
        r"|(?:errors|problems|issues)(?:_encountered)?",
        "learnings_applied": r"(?:lessons|learnings)_(?:applied|used)|applied_lessons",
        "time_spent_minutes": r"minutes(?:_spent)?",
    },
    WrittenLearning: {
        "insight": r"(?:\w+_)?(?:insight|lesson|learn(?:ing|ed|t)|takeaway|pattern|finding|observation|rule|tip)",
        "category": r"type|kind",
        "confidence": r"certainty|confidence_(?:score|level)",
    },
    WrittenFailure: {
        "description": r"what(?:_went_wrong|_failed)?|mistake|symptom|(?:error_)?message",
        "root_cause": r"(?:\w+_)?(?:why|reason|cause)(?:_\w+)?",
        "prevention": r"(?:\w+_)?(?:prevent(?:ion)?|avoid|fix|solution|resolution|remedy|workaround|lesson|next_time)"
        r"(?:_\w+)?",
    },
}
# Where one of these is missing, any value under an unknown key may have been meant for it.
_USUAL_FIELDS: dict[_Model, set[str]] = {Retrospection: {"intent", "outcome"}, WrittenLearning: {"insight"}}
_PROSE_FIELDS = frozenset({"intent", "insight", "description", "root_cause", "prevention"})
_LONGEST_KEY, _KEYS_SHOWN = 60, 5


def standard_fields(written: dict[Any, Any]) -> dict[str, Any]:
    """Returns what a retrospection and its items say, under the schema's keys."""
    fields = split_fields(Retrospection, written)[0]
    return fields | {
        name: [split_fields(model, one)[0] if isinstance(one, dict) else one for one in list_items(fields[name])]
        for name, model in ITEM_MODELS.items()
        if name in fields
    }


def unread_note(written: dict[Any, Any]) -> str | None:
    """Names the keys of a retrospection, and of its items, that hold something which is not read."""
    fields, keys = split_fields(Retrospection, written)[0], _unread_keys(Retrospection, written)
    for name, model in ITEM_MODELS.items():
        items = (one for one in list_items(fields.get(name)) if isinstance(one, dict))
        keys += [f"{name}.{key}" for item in items for key in _unread_keys(model, item)]
    keys = list(dict.fromkeys(keys))
    names = [*map(shown, keys[:_KEYS_SHOWN]), *["others"] * (len(keys) > _KEYS_SHOWN)]
    return f"no field takes {listed(names)}" if keys else None


def split_fields(model: _Model, written: dict[Any, Any]) -> tuple[dict[str, Any], dict[Any, Any]]:
    """Returns the values that the model has a field for, under the field's name, and the rest as they are."""
    fields = model.known_fields(written)
    if fields.keys() == written.keys():
        return fields, {}
    # Of two synonyms only one is taken, and the other belongs to the rest.
    rest = {
        key: value
        for key, value in written.items()
        if not any(fields[name] is value or fields[name] == value for name in model.known_fields({key: value}))
    }
    spelled = {key: snake_case(str(key)) for key in rest if len(str(key)) <= _LONGEST_KEY}
    for name, pattern in _LIKELY_KEYS[model].items():
        for key in [key for key, word in spelled.items() if key in rest and re.fullmatch(pattern, word)]:
            if name in ITEM_MODELS and _suits(model, name, rest[key]):
                fields[name] = [*list_items(fields.get(name)), *list_items(rest.pop(key))]
            elif is_nothing(fields.get(name)) and _suits(model, name, rest[key]):
                fields[name] = rest.pop(key)
    if model.main_field and model.main_field not in fields and (sentences := _sentences(rest)):
        fields[model.main_field] = "; ".join(sentences.values())
        rest = {key: value for key, value in rest.items() if key not in sentences}
    return fields, rest


def _sentences(item: dict[Any, Any]) -> dict[Any, str]:
    """Returns an item's sentences by their keys. Whatever those are, the sentences are what the item says."""
    texts = {key: text for key, text in item.items() if isinstance(text, str)}
    # An unquoted `- Pin the client: it breaks often` is a key and its value to YAML.
    said = {key: f"{key}: {text}" if " " in str(key) and len(item) == 1 else text for key, text in texts.items()}
    return {key: text.strip() for key, text in said.items() if is_sentence(text)}


def _unread_keys(model: _Model, written: dict[Any, Any]) -> list[str]:
    """Returns the keys that no field takes and whose loss matters. A branch's name or a list of files does not."""
    fields, rest = split_fields(model, written)
    lacks_one = not _USUAL_FIELDS.get(model, set()) <= fields.keys()
    return [
        str(key)
        for key, value in rest.items()
        if list_items(value) and (_holds_a_sentence(value) or (lacks_one and not isinstance(value, list)))
    ]


def _holds_a_sentence(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_a_sentence, list_items(list(value.values()) if isinstance(value, dict) else value)))
    return isinstance(value, str) and is_sentence(value)


def _suits(model: _Model, name: str, value: Any) -> bool:
    if name in ITEM_MODELS:  # not `errors: 3`, nor `issues: ["#12"]`
        if not _holds_a_sentence(value):
            return False
        value = [split_fields(ITEM_MODELS[name], one)[0] if isinstance(one, dict) else one for one in list_items(value)]
    elif is_nothing(value) or (name in _PROSE_FIELDS and not isinstance(value, str | list)):
        return False
    try:
        return _adapter(model, name).validate_python(value) is not None
    except ValidationError:
        return False


@cache
def _adapter(model: _Model, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[name].rebuild_annotation())
