"""Reads clauses that forbid the editing of a path."""

import re
from typing import Any

from retro_pipeline.rules.derivation.scopes import files_named
from retro_pipeline.rules.derivation.terms import BY_HAND, Terms, kind_of, list_of, path_pattern

_EDIT = list_of("edit|modify|change|touch|alter|hand-edit|update|write to|write|overwrite|delete|create|commit|read")
_CHANGES = re.compile(r"edit|modify|change|touch|alter|write|update")
_PATH = r"(?:the )?[PT]\d+(?: (?:files?|folders?|director(?:y|ies)|dir))?"
_MADE_FILES = (
    r"(?:(?:the|any|all|auto-generated|generated|vendored|build|compiled|lock|migration|snapshot|contents of) ?)*"
    r"(?:(?<=generated )(?:[a-z]+ ){1,2})?(?:docs|documentation|clients?"
    r"|files?|code|output|anything|artifacts|types|bindings|migrations)"
)
_PROTECTS = re.compile(
    rf"never (?:{BY_HAND} )?(?P<verb>{_EDIT})"
    rf"(?: (?:{_MADE_FILES}(?: (?:in|under|inside|within|like|such as|matching))? )?"
    rf"\(?(?P<paths>{list_of(_PATH, most=20)})\)?| (?:it|them|(?:this|these|those)(?: \w+)?))?(?: {BY_HAND})?"
)
_PATHS_AS_SUBJECT = re.compile(
    rf"(?:(?:{_MADE_FILES}|everything) (?:in |under )?)?\(?({list_of(_PATH)})\)?(?:$| (?:is|are|contains|holds)\b)"
    rf"|{_MADE_FILES} (?:lives?|is|are|goes) (?:in|under) ({list_of(_PATH)})$"
)
_WRITES_BY_HAND = re.compile(rf"never (?P<how>{BY_HAND} )?(?P<verb>{_EDIT}) (?P<files>.+?)(?P<hand> {BY_HAND})?")
_LOCK_FILES = ["*.lock", "*.lockb", "package-lock.json", "pnpm-lock.yaml", "go.sum"]


def protected_path(clause: str, earlier: list[str], terms: Terms) -> dict[str, Any] | None:
    """Returns the check of a clause that forbids editing a path, or None.

    `earlier` are the clauses to which "it" may refer.
    """
    files = _named_paths(clause, earlier, terms) or _kind_of_files(clause, terms)
    return {"shape": "protected_path", "files": files} if files else None


def _kind_of_files(clause: str, terms: Terms) -> list[str]:
    if not (found := _WRITES_BY_HAND.fullmatch(clause)) or not _CHANGES.search(found["verb"]):
        return []
    if re.fullmatch(r"(?:the |any )?lock ?files?", found["files"]):
        return _LOCK_FILES
    # A ban on editing migrations mostly leaves new ones free, and a check cannot tell the two apart.
    is_for_new_ones = (found["how"] or found["hand"]) and re.search("create|write", found["verb"])
    if "migration" in clause and not is_for_new_ones:
        return []
    has_a_pattern = "migration" in clause or terms.within(found["files"], "T")
    return (files_named(found["files"], terms) or {}).get("files", []) if has_a_pattern else []


def _named_paths(clause: str, earlier: list[str], terms: Terms) -> list[str]:
    if not (found := _PROTECTS.fullmatch(clause)) or not _CHANGES.search(found["verb"]):
        return []
    subjects = (subject[1] or subject[2] for one in reversed(earlier) if (subject := _PATHS_AS_SUBJECT.match(one)))
    named = found["paths"] or next(subjects, "")
    paths = terms.within(named)
    is_a_folder = bool(re.search(r"folder|dir|files? (?:in|under)", f"{named} {found[0]}"))
    if not all(kind_of(one) == "P" or one[0] == "." or (is_a_folder and " " not in one) for one in paths):
        return []
    if re.search(r"T\d+ files", named):  # "`.snap` files" names an ending
        paths = [f"*{one}" if re.fullmatch(r"\.\w+", one) else one for one in paths]
    # The evaluator sees no edit outside the repository.
    return [path_pattern(one) for one in paths if not one.startswith("~")]
