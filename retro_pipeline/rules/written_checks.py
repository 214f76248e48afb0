"""The checks that a person has written or accepted, by the rule's id. They take the place of derived ones."""

import logging
from collections.abc import Collection, Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from retro_pipeline.core import limits
from retro_pipeline.core.changes import Changes
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask_values
from retro_pipeline.core.rule_checks.definition import validated
from retro_pipeline.core.workspace import RULE_CHECKS, Workspace
from retro_pipeline.sources.loose_yaml import read_yaml, yaml_problem

log = logging.getLogger(__name__)

WrittenChecks = dict[str, dict[str, Any] | None]  # None turns a derived check off
_NO_CHECK = ("none", "off", "no", "false")
_HEADER = "# Checks of written rules, by the rule's id. `retro rules` shows the ids; `none` turns a check off.\n"


def read_checks(path: Path) -> tuple[WrittenChecks, list[str]]:
    """Returns the file's valid checks, and a message for each other one. Raises RetroError if it cannot be read."""
    try:
        written = read_yaml(read_text(path, limits.YAML)) or {}
    except OSError as error:
        raise RetroError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise RetroError(f"{path}, {error}") from None
    if not isinstance(written, dict):
        raise RetroError(f"{path} must map each rule's id to its check.")
    checks: WrittenChecks = {}
    problems = []
    for rule_id, check in mask_values(written).items():
        try:
            is_off = check is None or (isinstance(check, str) and check.strip().lower() in _NO_CHECK)
            checks[str(rule_id).strip().lower()] = None if is_off else validated(check)
        except ValueError as error:
            problems.append(f"{path}, {rule_id}: {error}.")
    return checks, problems


def project_checks(workspace: Workspace, rule_ids: Collection[str] | None = None) -> WrittenChecks:
    """Returns the project's written checks.

    One that cannot be read is reported and left out, so that it stops no run.
    """
    if not (workspace.is_a_project and (workspace.root / RULE_CHECKS).exists()):
        return {}
    try:
        checks, problems = read_checks(workspace.root / RULE_CHECKS)
    except RetroError as error:
        checks, problems = {}, [str(error)]
    unknown = [] if rule_ids is None else [one for one in checks if one not in rule_ids]
    problems += [f"{workspace.root / RULE_CHECKS}: no rule has the id {one}" for one in unknown]
    for problem in problems:
        log.warning("%s That is not checked until it is corrected.", problem.rstrip(".") + ".")
    return checks


def planned_addition(root: Path, checks: Mapping[str, dict[str, Any] | None]) -> Changes:
    """Plans to put the checks into the project's file. Its other entries and its comments stay."""
    path, changes, yaml, text = root / RULE_CHECKS, Changes(root), YAML(), StringIO()
    if not path.resolve().is_relative_to(root.resolve()):
        raise RetroError(f"{path} is a link to a file outside the project. Nothing was changed.")
    if before := changes.text_of(RULE_CHECKS.as_posix()):
        read_checks(path)  # it holds the file to the limits, which the parser that keeps comments does not
    try:
        document = yaml.load(before or "") or {}
    except YAMLError as error:
        raise RetroError(f"{yaml_problem(error, str(path))}. Nothing was changed.") from None
    opening = "" if document else (before or _HEADER).rstrip("\n") + "\n"
    document.update({rule_id: check or "none" for rule_id, check in checks.items()})
    yaml.dump(document, text)
    changes.set(RULE_CHECKS.as_posix(), opening + text.getvalue())
    return changes
