"""Reads human-policy.yaml, naming the line of whatever is wrong."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from retro_pipeline.core import limits
from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import TUNED_SETTINGS, Workspace
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.loose import shown
from retro_pipeline.records.policy import NEEDING_CONSENT, Policy, Section
from retro_pipeline.sources.loose_yaml import yaml_documents, yaml_problem

_KeyPath = tuple[str, ...]


@dataclass
class PolicyFile:
    policy: Policy
    exists: bool
    warnings: list[str] = field(default_factory=list)
    lines: dict[_KeyPath, int] = field(default_factory=dict)  # of the keys that it sets
    needing_consent: list[str] = field(default_factory=list)  # `key: value`, whether or not consent is given


def policy_keys(model: type[BaseModel] = Policy, prefix: _KeyPath = ()) -> dict[_KeyPath, Any]:
    """Returns every key, sections included, with its pydantic field."""
    keys: dict[_KeyPath, Any] = {}
    for name, info in model.model_fields.items():
        keys[(*prefix, name)] = info
        if isinstance(info.default, Section):
            keys |= policy_keys(type(info.default), (*prefix, name))
    return keys


def read_policy(workspace: Workspace) -> PolicyFile:
    """Reads the workspace's policy, which overrides the approved settings beside it and the defaults.

    Raises RetroError.
    """
    paths = workspace.policy, workspace.policy.with_name(TUNED_SETTINGS.name)
    stated, tuned = (_as_consented(_read(path), path, workspace) for path in paths)
    if not tuned.exists:
        return stated
    values, own = (one.policy.model_dump(exclude_unset=True) for one in (tuned, stated))
    for name, value in own.items():
        values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
    warnings, needing_consent = stated.warnings + tuned.warnings, stated.needing_consent + tuned.needing_consent
    return replace(stated, policy=Policy.model_validate(values), warnings=warnings, needing_consent=needing_consent)


def _as_consented(found: PolicyFile, path: Path, workspace: Workspace) -> PolicyFile:
    """Leaves out what a file from a clone may not set until a person trusts it."""
    values = found.policy.model_dump(exclude_defaults=True)
    acting = {key: values[key[0]][key[1]] for key in NEEDING_CONSENT if key[1] in values.get(key[0], ())}
    if not (acting and workspace.is_a_project and Clone().has(path)):
        return found
    found.needing_consent = [f"{'.'.join(key)}: {mask(str(value))}" for key, value in acting.items()]
    if workspace.trusts_clone:
        return found
    values = found.policy.model_dump(exclude_unset=True)
    for section, name in acting:
        del values[section][name]
    names = listed([".".join(key) for key in acting])
    warning = f"{path} came with the clone, so {names} will have no effect until you run `retro trust`."
    return replace(found, policy=Policy.model_validate(values), warnings=[*found.warnings, warning])


def _read(path: Path) -> PolicyFile:
    """Reads one policy file, in YAML or JSON."""
    try:
        text = read_text(path, limits.YAML)
    except (FileNotFoundError, NotADirectoryError):
        misnamed = path.with_suffix(".yml")
        warnings = [f"{misnamed} is not read; rename it to {path.name}."] if misnamed.is_file() else []
        return PolicyFile(Policy(), exists=False, warnings=warnings)
    except OSError as error:
        raise RetroError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise RetroError(f"{path}, {error}") from None
    return parse_policy(text, path)


def parse_policy(text: str, path: Path) -> PolicyFile:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    walk = _Walk(path)
    try:
        # Nodes, not loaded values: they keep their lines, and `version: 1.10` keeps its zero.
        documents = yaml_documents(text)
        if len(documents) > 1:
            raise walk.error(documents[1], "a second YAML document; the policy is one")
        values = walk.section(documents[0], ()) if documents else {}
        return PolicyFile(Policy.model_validate(values), exists=True, warnings=walk.warnings, lines=walk.lines)
    except (YAMLError, RecursionError) as error:
        raise RetroError(yaml_problem(error, str(path))) from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = tuple(map(str, problem["loc"][:2]))
        key = key if key in walk.lines else key[:1]
        cause = (
            problem["msg"].removeprefix("Value error, ").replace("Input should", f"{shown(problem['input'])} should")
        )
        cause = "no such key" if problem["type"] == "extra_forbidden" else cause
        within = [part for part in problem["loc"][len(key) :] if key == ("prices", "models") and isinstance(part, str)]
        raise RetroError(f"{path}, line {walk.lines[key]}: {mask('.'.join([*key, *within]))}: {cause}") from None


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


class _Walk:
    """Turns YAML nodes into the policy's values, noting each key's line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.known = policy_keys()
        self.lines: dict[_KeyPath, int] = {}
        self.warnings: list[str] = []

    def error(self, node: Node, cause: str) -> RetroError:
        return RetroError(f"{self.path}, line {node.start_mark.line + 1}: {cause}")

    def section(self, node: Node, prefix: _KeyPath, values: dict[str, Any] | None = None) -> dict[str, Any]:
        if not isinstance(node, MappingNode):
            raise self.error(node, f"{'.'.join(prefix) or 'the policy'} must hold lines of the form `key: value`")
        values = {} if values is None else values
        for key_node, value_node in node.value:
            # `review.frequency: daily`, as the docs name keys, means the same as the nested form.
            key = (*prefix, *(snake_case(part) for part in str(key_node.value).split(".")))
            if key not in self.known:
                self._warn_unknown(key_node, (*prefix, str(key_node.value)))
            elif _is_null(value_node):
                continue
            elif isinstance(self.known[key].default, Section):
                self.section(value_node, key, values)
            elif key in self.lines:
                raise self.error(key_node, f"{'.'.join(key)} is already set on line {self.lines[key]}")
            else:
                self.lines[key] = key_node.start_mark.line + 1
                target = values.setdefault(key[0], {}) if len(key) > 1 else values
                target[key[-1]] = self._value(value_node)
        return values

    def _value(self, node: Node, depth: int = 0) -> Any:
        if depth > 3:
            raise self.error(node, "the value is nested too deeply")
        if isinstance(node, MappingNode):
            return {str(key.value): self._value(value, depth + 1) for key, value in node.value}
        if isinstance(node, SequenceNode):
            return [self._value(item, depth + 1) for item in node.value]
        return None if _is_null(node) else node.value

    def _warn_unknown(self, node: Node, key: _KeyPath) -> None:
        names = {".".join(known): known for known in self.known}
        misplaced = [name for name, known in names.items() if known[-1] == snake_case(key[-1])]
        siblings = {known[-1]: name for name, known in names.items() if known[:-1] == key[:-1]}
        nearest = misplaced or [siblings[name] for name in get_close_matches(key[-1], siblings, n=1)]
        hint = f"; did you mean {nearest[0]}?" if nearest else "."
        place = f"{self.path}, line {node.start_mark.line + 1}"
        self.warnings.append(f"{place}: unknown key {mask('.'.join(key))} has no effect{hint}")
