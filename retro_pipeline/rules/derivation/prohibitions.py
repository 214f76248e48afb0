"""Reads clauses that forbid a command, an option or a piece of code."""

import re
from typing import Any

from retro_pipeline.rules.derivation.code import forbidden_text, wrapper_files
from retro_pipeline.rules.derivation.paths import protected_path
from retro_pipeline.rules.derivation.terms import ANY_TERM, BY_HAND, Terms, commands_in, list_of

_NOUNS = (
    r"(?: (?:commands?|flags?|options?|statements?|calls?|types?|keywords?|comments?|macros?|functions?|methods?"
    r"|directives?|annotations?|assertions?|casts?|blocks?|modules?|library|package|imports?|cli|debugging"
    r"|sections?|clauses?|operators?|decorators?|attributes?|syntax|loops?|declarations?|pragmas?|tags?|hooks?))?"
)
# Words that describe the thing. Others, such as "nested" or "needless", pick out some of its uses.
_DESCRIBING = (
    r"the|an?|any|bare|raw|plain|direct|global|explicit|new|debug|stray|leftover|deprecated|legacy|old|built-?in"
    r"|[a-z]+-style|[a-z]+'s|standard|stdlib|calling|using|running|invoking|importing"
)
_OBJECT = rf"(?:(?:{_DESCRIBING}) ){{0,4}}{ANY_TERM}{_NOUNS}"
_OBJECTS = rf"{list_of(rf'{_OBJECT}(?: [(]{list_of(ANY_TERM)}[)])?')}(?:,? etc)?"
_USE = list_of(
    "use|run|call|invoke|execute|do|pass|add|write|leave|introduce|commit|import from|import|include|put|suggest|access"
    "|contain|rely on|reach for"
)
_FORBIDS = re.compile(rf"never (?:{BY_HAND} )?(?:(?P<verb>{_USE}) )?(?P<objects>{_OBJECTS})(?P<rest>.*)")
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
    rf"\b(?:{BY_HAND}|only|exclusively|as (?:the |your |our )?package manager|(?:for|to) (?:"
    + list_of(
        r"(?:(?:all|any|the|python|js|node|javascript|install|installing|manage|managing|add|run|running|search"
        r"|file) )*"
        r"(?:everything|packages?|dependenc(?:y|ies)|deps|scripts?|commands|logging|debugging|debug output|paths?"
        r"|installs?|tests|testing|searching|search|formatting|linting|environments?|type hints)"
    )
    + r")(?: (?:management|operations|installation|handling|commands|tasks))?"
    + r"|to (?:skip|bypass|silence|suppress) [\w -]+)\b"
)
# Further items in plain words, none with a preposition that might bear on the whole list.
_PLAIN_ITEM = r"(?: (?!(?:in|on|for|to|with|without|when|if|that|at|of|as|from|but|and|or)\b)[a-z-]+){1,3}"
_MORE_OF_A_LIST = re.compile(rf"(?=,)(?:,{_PLAIN_ITEM})*,? (?:and|or){_PLAIN_ITEM}")
_FORCE = ["git push --force", "git push -f"]
_SKIPS_HOOKS = ["git commit --no-verify", "git commit -n", "git push --no-verify"]
_STAGES_ALL = ["git add -A", "git add ."]
_STAGES_BY_NAME = re.compile(
    r"(?:always |only )?stage (?:only )?(?:(?:explicit|specific|individual|named) (?:files|paths)(?: only)?"
    r"|(?:files|paths) (?:explicitly|individually|by name))"
)
_ADDS_A_TRAILER = re.compile(
    r"never (?:add|include|use|put) (?:an? |any |the )?(T\d+)(?: (?:lines?|trailers?|footers?|attribution))?"
    r"(?: or similar)?(?: (?:to|in) (?:git )?commits?(?: messages?)?)?"
)
_ACTS = {
    r"(?:make|create) (?:an )?empty commits?": ["git commit --allow-empty"],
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


def prohibition(clause: str, earlier: list[str], others: list[str], terms: Terms) -> dict[str, Any] | None:
    """Returns the check of a clause that forbids something, or None.

    `earlier` are the clauses to which "it" may refer, and `others` those that may name what to do instead.
    """
    if check := protected_path(clause, earlier, terms):
        return check
    cure = " ".join(named[1] for other in others if (named := _CURE.match(other)))
    if commands := _forbidden_acts(clause, terms):
        return _forbidden(commands, terms.within(cure, "C"))
    if (
        found := _FORBIDS_A_MEANS.fullmatch(clause)
        or _FORBIDS.fullmatch(clause)
        or _FORBIDS_BY_EXAMPLE.fullmatch(clause)
    ):
        rest, verb = found["rest"], found.groupdict().get("verb") or ""
    elif not clause.startswith("never") and (found := _CONTRAST.fullmatch(clause)):
        if not (found["verb"] or re.fullmatch(list_of(r"C\d+"), found["cure"])):
            return None  # it describes
        rest, verb, cure = f"{found['purpose'] or ''}{found['rest']}", "", found["cure"]
    else:
        return _forbidden_option(clause, terms)
    objects = found["objects"]
    rest = _limit_in(rest, terms.within(objects))
    if terms.within(objects, "CO"):
        return None if verb == "commit" else _forbidden_commands(objects, rest, terms.within(cure, "C"), terms)
    if found.re is _FORBIDS and not (verb or cure):
        return None  # "…, never `x`" may end a description
    if found.re is _FORBIDS_BY_EXAMPLE and not all(re.search(r"[(!@]|\w\.\w+$", one) for one in terms.within(objects)):
        return None  # the examples are of names or of prose, not of code
    are_modules = "import" in verb or bool(re.search(r"\b(?:module|library|package)", objects))
    check = forbidden_text(terms.within(objects), rest, terms, are_modules)
    wrappers = terms.within(cure, "PT") or re.findall(r"^the (\w+)$", cure)
    return _exempt_the_wrapper(check, wrappers) if check and "directly" in clause else check


def _limit_in(rest: str, named: list[str]) -> str:
    """Returns what of the words after the objects narrows the ban: not more of their list, nor what they are for."""
    rest = re.sub(rf" \({list_of(ANY_TERM)}\)$", "", _ITS_WHOLE_PURPOSE.sub("", rest))
    purpose = re.fullmatch(r" ?(?:for|to) (?:run|running) (?:the |all )?([\w-]+)(?: \w+)?", rest)
    return "" if _MORE_OF_A_LIST.fullmatch(rest) or (purpose and purpose[1] in named) else rest.strip(" ,")


def _exempt_the_wrapper(check: dict[str, Any], cures: list[str]) -> dict[str, Any] | None:
    """Exempts the wrapper's files from a ban on using something "directly".

    Where those files are unknown and the check has no scope, there is no check, since it would blame the wrapper.
    """
    if spared := wrapper_files(cures):
        return check | {"except_files": [*check.get("except_files", ()), *spared]}
    return check if check["files"] or check.get("except_files") else None


def sole_choice(clause: str, terms: Terms) -> dict[str, Any] | None:
    """Reads "use pnpm", which forbids the other package managers without naming them."""
    if not (found := _CHOOSES.fullmatch(clause)) or _ITS_WHOLE_PURPOSE.sub("", found[3]).strip():
        return None
    (chosen,) = terms.within(found[1] or found[2])
    if re.search(r"test|format|lint", found[3]) or not (family := next((one for one in _RIVALS if chosen in one), ())):
        return None
    verbs = ("install", "add", "ci", "i", "run", "test") if "npm" in family else ("install", "add")
    return _forbidden([f"{rival} {verb}" for rival in family if rival != chosen for verb in verbs], [chosen])


def _forbidden_acts(clause: str, terms: Terms) -> list[str]:
    """Returns the git commands for acts that the clause names in plain words."""
    if (found := _ADDS_A_TRAILER.fullmatch(clause)) and terms.within(found[1])[0].lower().startswith("co-authored-by"):
        return ["git commit -m *Co-Authored-By*", "git commit -m *Co-authored-by*"]
    if _STAGES_BY_NAME.fullmatch(clause):
        return _STAGES_ALL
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
