"""Reads which files a phrase such as "in production code" or "to Python files" stands for."""

import re

from retro_pipeline.rules.derivation.terms import Terms, list_of, path_pattern

Scope = dict[str, list[str]]

TEST_FILES = ["*_test.*", "test_*", "*.test.*", "*.spec.*", "conftest.py", "tests/", "test/", "__tests__/", "e2e/"]
LANGUAGES = {
    "python": ["*.py"],
    "typescript": ["*.ts", "*.tsx"],
    "ts": ["*.ts", "*.tsx"],
    "javascript": ["*.js", "*.jsx", "*.mjs", "*.cjs"],
    "js": ["*.js", "*.jsx", "*.mjs", "*.cjs"],
    "go": ["*.go"],
    "rust": ["*.rs"],
    "swift": ["*.swift"],
    "ruby": ["*.rb"],
    "java": ["*.java"],
    "kotlin": ["*.kt"],
}
# Kinds of file that projects name after what they are.
_ROLES = {
    "schema": ["*schema*"],
    "migration": ["migrations/*", "migrate/*"],
    "component": ["components/"],
    "controller": ["*controller*", "*Controller*"],
    "integration test": ["*integration*"],
    "e2e test": ["*e2e*"],
}
_LANGUAGE = "|".join(LANGUAGES)
_DETERMINERS = re.compile(r"^(?:(?:the|an?|any|all|every|each|new|your|our|committed|final) )*")
_FILES = r"(?:code|files?|modules?|sources?|source (?:code|files?)|changes?|commits?)"
_PATHS = re.compile(
    rf"(?:(?:{_FILES}|anything) (?:in|under|inside|matching) (?:the )?)?({list_of(r'P[0-9]+')})"
    rf"(?: (?:{_FILES}|folder|directory|directories|package))?"
)
# Only words that leave the kind whole may stand before it: "server components" are but some of the components.
_OF_A_ROLE = re.compile(rf"(?:(?:app|database|db|table|react|vue|ui) )*({'|'.join(_ROLES)})(?:s|s? {_FILES})")
_PRODUCTION = re.compile(
    rf"(?:production|prod|library|application|app|non-test|runtime)(?: {_FILES}| code paths| paths)?"
)


def files_named(phrase: str, terms: Terms) -> Scope | None:
    """Returns the `files` and `except_files` for a noun phrase: none for all code, and None if it is not understood."""
    noun = _DETERMINERS.sub("", phrase.strip())
    if re.fullmatch(_FILES, noun):
        return {}
    if endings := re.fullmatch(rf"({list_of('T[0-9]+')}) (?:(migration|schema) )?{_FILES}", noun):
        named = terms.within(endings[1])
        files = [stem + one for stem in _ROLES.get(endings[2], ["*"]) for one in named]
        return {"files": files} if all(re.fullmatch(r"\.\w+", one) for one in named) else None
    if kind := _OF_A_ROLE.fullmatch(noun):
        return {"files": _ROLES[kind[1]], "except_files": ["*.md"]}
    if paths := _PATHS.fullmatch(noun):
        return {"files": [path_pattern(one) for one in terms.within(paths[1])]}
    if language := re.fullmatch(rf"({list_of(_LANGUAGE)})(?: {_FILES})?", noun):
        return {"files": [one for name in re.findall(r"\w+", language[1]) for one in LANGUAGES.get(name, ())]}
    if re.fullmatch(rf"(?:unit )?(?:tests?|specs?)(?: {_FILES})?", noun):
        return {"files": TEST_FILES}
    return {"except_files": [*TEST_FILES, "scripts/", "examples/"]} if _PRODUCTION.fullmatch(noun) else None


def scope_of(phrase: str, terms: Terms) -> Scope | None:
    """Reads what is left of a clause after its object. Nothing left is no limit."""
    if not (phrase := phrase.strip(" ,")):
        return {}
    if inside := re.fullmatch(r"(?:in|inside|within|under|to|into|from|for) (.+)", phrase):
        return files_named(inside[1], terms)
    outside = re.fullmatch(r"(?:outside(?: of)?|except (?:except )?(?:in|for|inside)) (.+)", phrase)
    named = files_named(outside[1], terms) if outside else None
    return {"except_files": named["files"]} if named and "files" in named else None


def files_implied_by(title: str) -> list[str]:
    """Returns the files that a heading or a label is about, where it names tests or one language."""
    words = re.findall(r"[a-z]+", title.lower())
    if {"test", "tests", "testing"} & {*words} and not {"and", "lint", "linting", "build"} & {*words}:
        return TEST_FILES
    languages = [word for word in words if word in LANGUAGES]
    return LANGUAGES[languages[0]] if len(languages) == 1 else []
