"""The form of a check, as a person writes it, and the same in words."""

from collections.abc import Mapping
from typing import Any

from retro_pipeline.core.rule_checks.required_runs import KINDS
from retro_pipeline.core.text import listed, quoted

MOMENTS = {"commit": "a commit", "push": "a push", "pull_request": "a pull request", "finish": "finishing"}
ACTIONS = ("read", "edit")
# For each shape: the keys that it must have, those of which it needs one, and those that it may have.
SHAPES: dict[str, tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]] = {
    "forbidden_command": (("commands",), (), ("instead", "unless")),
    "required_option": (("commands",), ("options", "prefixes"), ("unless",)),
    "required_runs": (("runs", "before"), (), ("files", "except_files")),
    "protected_path": (("files",), (), ("except_files",)),
    "action_order": (("first", "then"), (), ("files", "except_files")),
    "added_text": ((), ("must_have", "must_not_have"), ("when_it_has", "unless", "files", "except_files")),
}
_CHOICES = {"before": tuple(MOMENTS), "first": ACTIONS, "then": ACTIONS}
_LITERAL = ("must_have", "must_not_have", "when_it_has", "unless")  # their commas are part of the text
_MOST_VALUES, _LONGEST_VALUE = 30, 200


def validated(written: object) -> dict[str, Any]:
    """Returns the check with a list of texts under each key but `shape`. Raises ValueError, naming the cause."""
    if not isinstance(written, Mapping):
        raise ValueError("a check is a mapping with a `shape`")
    given = {
        str(key).strip().lower().replace("-", "_"): value for key, value in written.items() if value not in (None, [])
    }
    if (shape := str(given.pop("shape", "")).strip().lower().replace("-", "_")) not in SHAPES:
        raise ValueError(f"`shape` must be one of {listed(list(SHAPES))}")
    needed, one_of, optional = SHAPES[shape]
    if unknown := [key for key in given if key not in (*needed, *one_of, *optional)]:
        raise ValueError(f"{shape} has no `{unknown[0]}`; its keys are {listed([*needed, *one_of, *optional])}")
    if lacking := [key for key in needed if key not in given] or (
        [] if not one_of or given.keys() & one_of else [*one_of]
    ):
        raise ValueError(f"{shape} needs {' or '.join(f'`{key}`' for key in lacking)}")
    check = {key: _texts(key, given[key]) for key in (*needed, *one_of, *optional) if key in given}
    if {*check.get("first", ())} & {*check.get("then", ())}:
        raise ValueError("`first` and `then` must be different actions")
    return {"shape": shape, **check}


def _texts(key: str, value: object) -> list[str]:
    is_typed_list = isinstance(value, str) and key not in _LITERAL
    items = value if isinstance(value, list) else str(value).split(", ") if is_typed_list else [value]
    if len(items) > _MOST_VALUES or not all(
        isinstance(one, str) and 0 < len(one.strip()) <= _LONGEST_VALUE for one in items
    ):
        raise ValueError(
            f"`{key}` must be a text of up to {_LONGEST_VALUE} characters, or a list of up to {_MOST_VALUES}"
        )
    texts = [str(one).strip().replace("\\", "/") if key.endswith("files") else str(one).strip() for one in items]
    texts = [one.lower() for one in texts] if key in _CHOICES else texts
    if key in _CHOICES and (wrong := [one for one in texts if one not in _CHOICES[key]]):
        raise ValueError(f"`{key}` cannot be {quoted(wrong[0])}; it takes {listed(_CHOICES[key])}")
    return texts


def in_words(check: Mapping[str, Any]) -> str:
    """Says in a sentence what the check demands."""

    def either(key: str) -> str:
        return " or ".join(map(quoted, check.get(key, ())))

    where = f" in {either('files')}" * ("files" in check) + f" (but not {either('except_files')})" * (
        "except_files" in check
    )
    match check["shape"]:
        case "forbidden_command":
            text = f"Never run {either('commands')}" + f"; run {either('instead')} instead" * ("instead" in check)
        case "required_option":
            ways = [f"with {either('options')}"] * ("options" in check) + [f"through {either('prefixes')}"] * (
                "prefixes" in check
            )
            text = f"Run {either('commands')} only {' or '.join(ways)}"
        case "required_runs":
            runs = listed([KINDS.get(one) or quoted(one) for one in check["runs"]])
            moments = " or ".join(MOMENTS[one] for one in check["before"])
            text = f"Before {moments}, {runs} must have passed since the last edit{where}"
        case "protected_path":
            text = f"Never edit {where.removeprefix(' in ')}"
        case "action_order":
            text = f"{check['first'][0].capitalize()} a file{where} before you {check['then'][0]} it"
        case _:
            demands = [f"must have {either('must_have')}"] * ("must_have" in check)
            demands += [f"must not have {either('must_not_have')}"] * ("must_not_have" in check)
            adding = f" that add {either('when_it_has')}" * ("when_it_has" in check)
            subject = "New files" if "must_have" in check and "when_it_has" not in check else "Edits"
            text = f"{subject}{where}{adding} {listed(demands)}"
    return text + f", unless there is {either('unless')}" * ("unless" in check) + "."
