"""Reads clauses that forbid a command, an option, a piece of code or the editing of a path."""

import re
from typing import Any

from retro_pipeline.rules.derivation.scopes import LANGUAGES, scope_of
from retro_pipeline.rules.derivation.terms import ANY_TERM, Terms, commands_in, kind_of, list_of, path_pattern

_BY_HAND = r"(?:manually|directly|by hand)"
_NOUNS = (
    r"(?: (?:commands?|flags?|options?|statements?|calls?|types?|keywords?|comments?|macros?|functions?|methods?"
    r"|directives?|annotations?|assertions?|casts?|blocks?|modules?|library|package|imports?|cli|debugging))?"
)
_OBJECT = rf"(?:(?:the|an?|any|bare|raw|plain|direct|global|explicit|new|debug|stray) )*{ANY_TERM}{_NOUNS}"
_OBJECTS = rf"{list_of(rf'{_OBJECT}(?: [(]{list_of(ANY_TERM)}[)])?')}(?:,? etc)?"
_USE = list_of(
    "use|run|call|invoke|execute|do|pass|add|write|leave|introduce|commit|import from|import|include|put|suggest|access"
)
_FORBIDS = re.compile(rf"never (?:{_BY_HAND} )?(?:(?P<verb>{_USE}) )?(?P<objects>{_OBJECTS})(?P<rest>.*)")
# The means is forbidden, whatever it serves: "never silence errors with T0".
_FORBIDS_A_MEANS = re.compile(
    r"never (?:use )?(?:skip|bypass|suppress|silence|disable|ignore|debug|install|stage|circumvent)\w*(?: [\w-]+){0,3} "
    rf"(?:(?:with|using|via) |\()(?P<objects>{_OBJECTS})\)?(?P<rest>)"
)
# The terms in brackets say what the words before them mean: "never start the dev server (C0)".
_FORBIDS_BY_EXAMPLE = re.compile(
    r"never (?:use|run|start|add|leave|launch)(?: (?!in\b|on\b|for\b|with\b|to\b|when\b|of\b)[a-z-]+){1,4},? "
    rf"(?:\(|like |such as )(?P<objects>{list_of(ANY_TERM)})\)?(?P<rest>.*)"
)
_CONTRAST = re.compile(
    r"(?P<verb>(?:always |only )?(?:use|prefer|run|call|import|"
    r"(?:install|manage|add) \w+ (?:with|using|via)) )?"
    rf"(?P<cure>{_OBJECTS}|(?<=\w )(?!.*\b(?:if|when|for|in)\b)[\w ]{{2,40}}?(?: {ANY_TERM})?)"
    r"(?P<purpose> (?:for|to|as|in|from|only|exclusively)\b[^,]*?)?"
    r",? (?:(?:and |but )?(?:not|never)|instead of|rather than|over|in place of) "
    rf"(?P<objects>{_OBJECTS})(?P<rest>.*)"
)
_CURE = re.compile(
    rf"(?:instead,? )?(?:always |only )?(?:use|prefer|run|go through|.* (?:via|through|with)) ({_OBJECTS})"
)
# Purposes that are all that the thing is for, and so limit nothing.
_ITS_WHOLE_PURPOSE = re.compile(
    rf"\b(?:{_BY_HAND}|only|exclusively|as (?:the |your |our )?package manager|(?:for|to) (?:"
    + list_of(
        r"(?:(?:all|any|the|python|js|node|javascript|install|installing|manage|managing|add|run|running|search) )*"
        r"(?:everything|packages?|dependenc(?:y|ies)|deps|scripts?|commands|logging|debugging|debug output|paths?"
        r"|installs?|tests|testing|searching|search|formatting|linting|environments?|type hints)"
    )
    + r")(?: (?:management|operations|installation|handling|commands|tasks))?"
    + r"|to (?:skip|bypass|silence|suppress) [\w -]+)\b"
)
_EDIT = list_of("edit|modify|change|touch|alter|hand-edit|update|write to|overwrite|delete|create|commit|read")
_PATH = r"(?:the )?[PT]\d+(?: (?:files?|folders?|director(?:y|ies)|dir))?"
_MADE_FILES = (
    r"(?:(?:the|any|all|auto-generated|generated|vendored|build|compiled|lock|migration|snapshot|contents of) ?)*"
    r"(?:files?|code|output|anything|artifacts|types|bindings|migrations)"
)
_PROTECTS = re.compile(
    rf"never (?:{_BY_HAND} )?(?P<verb>{_EDIT})"
    rf"(?: (?:{_MADE_FILES}(?: (?:in|under|inside|within|like|such as|matching))? )?"
    rf"\(?(?P<paths>{list_of(_PATH, most=20)})\)?| (?:it|them|(?:this|these|those)(?: \w+)?))?(?: {_BY_HAND})?"
)
_PATHS_AS_SUBJECT = re.compile(
    rf"(?:(?:{_MADE_FILES}|everything) (?:in |under )?)?\(?({list_of(_PATH)})\)?(?:$| (?:is|are|contains|holds)\b)"
    rf"|{_MADE_FILES} (?:lives?|is|are|goes) (?:in|under) ({list_of(_PATH)})$"
)
_FORCE = ["git push --force", "git push -f"]
_SKIPS_HOOKS = ["git commit --no-verify", "git commit -n", "git push --no-verify"]
_ACTS = {
    r"(?:use |do )?(?:a )?force[- ]?push(?:es|ing)?": _FORCE,
    r"(?:use )?amend(?:ing)?(?: (?:a )?commits?)?": ["git commit --amend"],
    r"merge (?:(?:a|the|any|your own) )?(?:prs?|pull requests?)": ["gh pr merge"],
    r"(?:use )?rebas(?:e|ing)": ["git rebase"],
    r"(?:use )?stash(?:ing)?(?: changes)?": ["git stash"],
    r"(?:skip|bypass)(?: (?:the|git|pre-commit|commit|C\d+))* hooks?": _SKIPS_HOOKS,
}
_BRANCH = list_of(r"main|master|develop|trunk|T\d+")
_PUSHES_TO = re.compile(
    r"never (?:use )?(?:direct(?:ly)? )?(?:commit or )?(?P<force>force[- ]?|(?P<command>C\d+) )?(?:push(?:es|ing)? )?"
    rf"(?:or commit )?(?:directly |straight )?(?:to|on) (?:the )?(?P<branches>{_BRANCH})(?: branch(?:es)?)?"
    r"(?: directly)?"
)
_OWNERS = {"--no-verify": _SKIPS_HOOKS, "--amend": ["git commit --amend"], "--hard": ["git reset --hard"]}
_SPELLINGS = {"git push --force": _FORCE, "git push -f": _FORCE, "git add -A": ["git add -A", "git add --all"]}
_RIVALS = (("npm", "yarn", "pnpm", "bun"), ("pip", "poetry", "pipenv", "uv"))
_CHOOSES = re.compile(r"(?:(?:always |only )?use (?:only )?(C\d+)|(C\d+)(?= only| exclusively))(.*)")
# Such programs are run through a launcher in the very projects that forbid them.
_LAUNCHED = ("python", "python3", "pytest", "ruff", "mypy")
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
    "requests": (["import requests", "from requests"], LANGUAGES["python"]),
}


def prohibition(clause: str, earlier: list[str], others: list[str], terms: Terms) -> dict[str, Any] | None:
    """`earlier` are the clauses to which "it" may refer, and `others` those that may name what to do instead."""
    if found := _PROTECTS.fullmatch(clause):
        return _protected_path(found, earlier, terms)
    cures = [one for other in others if (cure := _CURE.match(other)) for one in terms.within(cure[1], "C")]
    if commands := _forbidden_acts(clause, terms):
        return _forbidden(commands, cures)
    if (
        found := _FORBIDS_A_MEANS.fullmatch(clause)
        or _FORBIDS.fullmatch(clause)
        or _FORBIDS_BY_EXAMPLE.fullmatch(clause)
    ):
        rest, verb = found["rest"], found.groupdict().get("verb") or ""
    elif not clause.startswith("never") and (found := _CONTRAST.fullmatch(clause)):
        if not (found["verb"] or re.fullmatch(list_of(r"C\d+"), found["cure"])):
            return None  # it describes
        rest, verb, cures = f"{found['purpose'] or ''}{found['rest']}", "", terms.within(found["cure"], "C")
    else:
        return _forbidden_option(clause, terms)
    rest, objects = _ITS_WHOLE_PURPOSE.sub("", rest).strip(" ,"), found["objects"]
    if terms.within(objects, "CO"):
        return None if verb == "commit" else _forbidden_commands(objects, rest, cures, terms)
    return _forbidden_text(terms.within(objects), rest, terms)


def sole_choice(clause: str, terms: Terms) -> dict[str, Any] | None:
    """Reads "use pnpm", which forbids the other package managers without naming them."""
    if not (found := _CHOOSES.fullmatch(clause)) or _ITS_WHOLE_PURPOSE.sub("", found[3]).strip():
        return None
    (chosen,) = terms.within(found[1] or found[2])
    if re.search(r"test|format|lint", found[3]) or not (family := next((one for one in _RIVALS if chosen in one), ())):
        return None
    verbs = ("install", "add", "ci", "i", "run", "test") if "npm" in family else ("install", "add")
    return _forbidden([f"{rival} {verb}" for rival in family if rival != chosen for verb in verbs], [chosen])


def _protected_path(found: re.Match[str], earlier: list[str], terms: Terms) -> dict[str, Any] | None:
    if not re.search(r"edit|modify|change|touch|alter|write|update", found["verb"]):
        return None
    subjects = (
        subject[1] or subject[2] for clause in reversed(earlier) if (subject := _PATHS_AS_SUBJECT.match(clause))
    )
    named = found["paths"] or next(subjects, "")
    paths = terms.within(named)
    is_a_folder = bool(re.search(r"folder|dir|files? (?:in|under)", f"{named} {found[0]}"))
    if not paths or not all(kind_of(one) == "P" or one[0] == "." or (is_a_folder and " " not in one) for one in paths):
        return None
    # The evaluator sees no edit outside the repository.
    inside = [path_pattern(one) for one in paths if not one.startswith("~")]
    return {"shape": "protected_path", "files": inside} if inside else None


def _forbidden_acts(clause: str, terms: Terms) -> list[str]:
    """Returns the git commands for acts that the clause names in plain words."""
    if found := _PUSHES_TO.fullmatch(clause):
        pushes = terms.within(found["command"]) or (_FORCE if found["force"] else ["git push"] * ("push" in clause))
        branches = [*re.findall(r"main|master|develop|trunk", found["branches"]), *terms.within(found["branches"])]
        return [
            f"git push * {target}{push.removeprefix('git push')}"
            for push in pushes
            for branch in branches
            for target in (branch, f"*:{branch}")
            if push.startswith("git push")
        ]
    if not re.fullmatch(rf"never {list_of('|'.join(_ACTS))}(?: \({list_of(ANY_TERM)}\))?", clause):
        return []
    return [command for act, commands in _ACTS.items() if re.search(act, clause) for command in commands]


def _forbidden_option(clause: str, terms: Terms) -> dict[str, Any] | None:
    found = re.fullmatch(rf"never (commit|push) with ({_OBJECTS})", clause)
    options = terms.within(found[2], "O") if found else []
    return _forbidden([f"git {found[1]} {one}" for one in options], []) if found and options else None


def _forbidden_commands(objects: str, rest: str, cures: list[str], terms: Terms) -> dict[str, Any] | None:
    written, options = terms.within(objects, "C"), terms.within(objects, "O")
    if any(re.search(r"&&|[|;]", one) for one in written):
        return None  # it is the combination that is forbidden
    commands = [command for one in written for command in commands_in(one)]
    owner = re.fullmatch(r"(?:with|on|to|for|in|when) (?:running |git )?(?:(C\d+)|(commit|push)\w*)", rest)
    if options and owner and not commands:
        owners = terms.within(owner[1]) or [f"git {owner[2]}"]
        return _forbidden([f"{one} {option}" for one in owners for option in options], cures)
    if with_options := re.fullmatch(rf"(with|without) (?:the )?({list_of('O[0-9]+')}){_NOUNS}", rest):
        options = terms.within(with_options[2])
        if with_options[1] == "without":
            return {"shape": "required_option", "commands": commands, "options": options}
        return _forbidden([f"{one} {option}" for one in commands for option in options], cures)
    if rest or (not cures and any(one in _LAUNCHED for one in commands)):
        return None
    for option in options:
        if commands and option not in _OWNERS:  # as in "`git push --force` or `-f`"
            commands.append(f"{commands[-1].partition(' -')[0]} {option}")
        elif option in _OWNERS or (option.startswith("--") and option != "--force"):
            commands += _OWNERS.get(option, [f"* {option}"])
    return _forbidden(commands, cures)


def _forbidden(commands: list[str], cures: list[str]) -> dict[str, Any]:
    spelt = [spelling for one in commands for spelling in _SPELLINGS.get(one, [one])]
    instead = [command for one in cures for command in commands_in(one) if command not in spelt]
    return {"shape": "forbidden_command", "commands": [*dict.fromkeys(spelt)], "instead": [*dict.fromkeys(instead)]}


def _forbidden_text(written: list[str], rest: str, terms: Terms) -> dict[str, Any] | None:
    if (scope := scope_of(re.sub(r"^from T\d+", "", rest), terms)) is None:
        return None
    forms = [_AS_CODE.get(one) or ([code_pattern(one)], []) for one in written]
    if not all(pattern for patterns, _ in forms for pattern in patterns):
        return None
    files = [*dict.fromkeys(one for _, own in forms for one in own)] if all(own for _, own in forms) else []
    texts = [*dict.fromkeys(one for patterns, _ in forms for one in patterns)]
    return {"shape": "added_text", "must_not_have": texts, "files": files} | scope


def code_pattern(term: str) -> str:
    """Returns the pattern for a piece of code, or nothing where a search for it would find other things too."""
    is_a_file = kind_of(term) == "P" and (term.endswith("/") or term.startswith(".") or "/" not in term)
    if (
        is_a_file
        or len(re.findall(r"\w", term)) < 3
        or re.fullmatch(r"\.?[A-Za-z][a-z]*|[A-Z_]+|[a-z]+_case|\w+Case", term)
    ):
        return term if term in (".only", ".skip", ".then") else ""
    pattern = re.sub(r"\((?:\.\.\.|…)?\)$", "(", term)
    pattern = re.sub(r"\.\.\.|…|(?<=\[)[A-Z](?=\])|(?<=<)[A-Z](?=>)|\b[xX]\b", "*", pattern)
    return pattern.rstrip("* ") + "*" * term.endswith("*") if "import *" not in term else ""
