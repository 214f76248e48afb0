"""Turns the pieces of code that a rule names into the texts to look for in added lines."""

import re
from typing import Any

from retro_pipeline.rules.derivation.scopes import LANGUAGES, scope_of
from retro_pipeline.rules.derivation.terms import Terms, kind_of

_TYPESCRIPT = LANGUAGES["typescript"]
# Words that prose and names have too, with the forms that they take as code.
_AS_CODE = {
    "any": ([": any", "as any", "<any>", "any[]", ", any>"], _TYPESCRIPT),
    "Any": (["Any"], LANGUAGES["python"]),
    "var": (["var * ="], [*_TYPESCRIPT, *LANGUAGES["javascript"]]),
    "enum": (["enum * {"], _TYPESCRIPT),
    "unsafe": (["unsafe {", "unsafe fn", "unsafe impl"], LANGUAGES["rust"]),
    "except": (["except:"], LANGUAGES["python"]),
    **{name: ([f"{name}("], []) for name in ("print", "eval", "exec", "panic", "unwrap", "expect", "alert", "require")},
    **{name: ([name], []) for name in ("debugger", "goto", "lodash", "moment", "axios", "unittest", "noqa", "nolint")},
    **{name: ([f"{name}["], LANGUAGES["python"]) for name in ("Optional", "Union", "List", "Dict", "Tuple", "Set")},
    **{name: ([name], LANGUAGES["python"]) for name in ("nonlocal", "Args:", "Returns:", "Raises:")},
    "global": (["global _*"], LANGUAGES["python"]),  # docstrings have the bare word too
    "default exports": (["export default"], []),
    "inline styles": (["style={{", 'style="'], []),
    "requests": (["import requests", "from requests"], LANGUAGES["python"]),
}
_NAME = re.compile(r"[a-z][a-z\d]+")
# Code that only stands for its like: a made-up name, a parameter with its type, several calls, or a sentence.
_AN_EXAMPLE = re.compile(r"\b(?:foo|bar|baz)\b|^\w+: [A-Z]\w+$|\) \w+\(|^[A-Z][a-z]+(?: [a-z-]+){2}")
# A search for these calls would find everyone's methods of that name.
_A_COMMON_METHOD = re.compile(r"(?:json|text|get|set|map|filter|open|read|write|run|format|join|keys|update)\(\)")


def forbidden_text(written: list[str], rest: str, terms: Terms, are_modules: bool) -> dict[str, Any] | None:
    """Bans those of the terms that can be searched for. `rest` is what follows them in their clause."""
    origin = re.match(r"from (?:the )?([CPT]\d+|[a-z]+$)", rest)
    if origin and scope_of(rest, terms) is not None and not (are_modules and terms.within(origin[1])):
        origin = None  # it is the place
    if (scope := scope_of(rest[origin.end() :] if origin else rest, terms)) is None:
        return None
    if origin:
        module = (terms.within(origin[1]) or [origin[1]])[0]
        forms = [(_imports_of_a_name(one, module), list[str]()) for one in written]
    else:
        forms = [_forms_of(one, are_modules) for one in written]
    forms = [(patterns, own) for patterns, own in forms if any(patterns)]
    files = [*dict.fromkeys(one for _, own in forms for one in own)] if all(own for _, own in forms) else []
    texts = [*dict.fromkeys(one for patterns, _ in forms for one in patterns)]
    return {"shape": "added_text", "must_not_have": texts, "files": files} | scope if texts else None


def wrapper_files(cures: list[str]) -> list[str]:
    """Returns where what is to be used instead is likely defined: `@acme/db` in `acme/db`, `apiClient` by its name."""
    found = []
    for cure in cures:
        if "/" in cure and " " not in cure:
            found.append(re.sub(r"^[@~#.]*/?", "", cure).rstrip("/*") + "*")
        elif name := re.match(r"(?:get_?|create_?)?([A-Za-z]\w{2,})", cure):
            words = [one.lower() for one in re.findall(r"[A-Za-z][a-z\d]+|[A-Z]+(?![a-z])", name[1])]
            found += [f"{one}*" for one in (name[1], "-".join(words), "_".join(words)) if one]
    return [*dict.fromkeys(found)]


def _forms_of(term: str, is_a_module: bool) -> tuple[list[str], list[str]]:
    if is_a_module and term not in _AS_CODE and _NAME.fullmatch(term):
        quoted = [f"{lead}{mark}{term}{mark}" for lead in ("from ", "require(") for mark in "\"'"]
        return [f"import {term}", f"from {term} import", *quoted], []
    return _AS_CODE.get(term) or ([code_pattern(term)], [])


def _imports_of_a_name(name: str, module: str) -> list[str]:
    if not name.isidentifier():
        return []
    return [f"import* {name}{end}*from *{module}" for end in " ,"] + [f"from {module} import* {name}"]


def code_pattern(term: str) -> str:
    """Returns the pattern for a piece of code, or nothing where a search for it would find other things too."""
    is_a_file = kind_of(term) == "P" and (term.endswith("/") or term.startswith(".") or "/" not in term)
    if (
        is_a_file
        or _AN_EXAMPLE.search(term)
        or _A_COMMON_METHOD.fullmatch(term)
        or len(re.findall(r"\w", term)) < 3
        or re.fullmatch(r"\.?[A-Za-z][a-z]*|[A-Z_]+|[a-z]+_case|\w+Case", term)
    ):
        return term if term in (".only", ".skip", ".then") else ""
    pattern = re.sub(r"\((?:\.\.\.|…)?\)$", "(", term)
    pattern = re.sub(r"\.\.\.|…|(?<=\[)[A-Z](?=\])|(?<=<)[A-Z](?=>)|\b[xX]\b", "*", pattern)
    return pattern.rstrip("* ") + "*" * term.endswith("*") if "import *" not in term else ""
