"""Tells which files a shell command writes."""

import re
from collections.abc import Iterator

from retro_pipeline.core.diagnosis.launchers import is_python
from retro_pipeline.core.diagnosis.script_edits import UNNAMED, files_written_by_script
from retro_pipeline.core.diagnosis.shell import Invocation, all_steps, joined_path
from retro_pipeline.core.lazy_re import lazy

_MAY_WRITE = lazy(
    r"(?<!2)>(?!&| ?/dev/null)|sed|perl|tee|cp |mv |patch|apply"
    r"|open|rite|ppendFile|awk|sd |ruby|opy|ove|-[Cc]ontent|-[FfIi](?:ile|tem)"
)
_NO_FILE = lazy(r"[$*?{}`<>|\n%]|^(?:/dev/|-|\.{1,2}/?$|(?i:nul)$|\d+$|=)")
_UNNAMED = lazy(r"^[^$]*\*|^\$\w+$|^\$\(")
_IN_PLACE = lazy(r"-[a-zA-HJ-LN-Z0-9]*i|--in-place")
_PATCHED = lazy(r"^(?:\+\+\+ (?:b/)?([^\t\n]+)|\*\*\* (?:(?:Update|Add) File|Move to): (.+))", re.MULTILINE)
_VARIABLE = lazy(r"\$(?:\{(\w++)\}|(\w++))")
_RUNS_SCRIPTS = frozenset({"node", "bun", "deno", "tsx", "ruby", "perl"})
_WRITING_CMDLETS = frozenset({"set-content", "add-content", "out-file", "tee-object", "new-item", "clear-content"})
_COPIES = frozenset({"cp", "mv", "git mv", "copy", "move", "copy-item", "move-item"})
_SWITCHES = frozenset({"-force", "-append", "-nonewline", "-recurse", "-passthru", "-noclobber"})
_MOST_FILES, _LONGEST_PATH = 200, 500


def files_written(command: str) -> list[str]:
    """Returns the paths that the command names and writes, as seen from the folder in which it began.

    Paths that only a run would tell, such as those of globs and of most variables, are left out.
    """
    paths = (path.removeprefix("./").removeprefix(".\\") for path, _ in _writes(command))
    return list(dict.fromkeys(path for path in paths if not _NO_FILE.search(path)))[:_MOST_FILES]


def edits_unnamed_files(command: str) -> bool:
    """Tells whether it edits files in place without naming them, as `git apply fix.patch` and `sed -i ... *.py` do."""
    return any(is_edit and _UNNAMED.search(path) and not path.startswith("/tmp/") for path, is_edit in _writes(command))


def _writes(command: str) -> Iterator[tuple[str, bool]]:
    """Yields each path as far as it is known, and whether it is edited rather than written anew."""
    if not _MAY_WRITE.search(command):
        return
    variables: dict[str, list[str]] = {}

    def expanded(word: str) -> list[str]:
        word = word[:_LONGEST_PATH]
        if whole := _VARIABLE.fullmatch(word):
            return variables.get(whole[1] or whole[2], [word])
        return [_VARIABLE.sub(lambda name: variables.get(name[1] or name[2], [name[0]])[0], word)[:_LONGEST_PATH]]

    for step in all_steps(command):
        if len(step.words) == 1 and not step.program:
            name, _, value = step.words[0].partition("=")
            variables[name] = expanded(value)
        elif step.program == "for" and step.words[3:]:
            variables[step.words[1]] = [expanded(word)[0] for word in step.words[3:][:_MOST_FILES]]
        for words, is_edit in ((_written_by(step), False), (_edited_by(step), True)):
            for path in (path for word in words for path in expanded(word) if path):
                is_a_name = is_edit or not _NO_FILE.search(path)
                yield joined_path(expanded(step.directory)[0], path) if is_a_name else path, is_edit
    if "WriteAll" in command:  # PowerShell's [IO.File]::WriteAllText
        yield from ((path, False) for path in files_written_by_script(command))


def _written_by(step: Invocation) -> Iterator[str]:
    program, arguments = step.program.lower(), list(step.words[1:])
    if program not in ("[", "[[", "test"):
        yield from (file for operator, file in step.redirects if ">" in operator)
    if program in ("tee", "sponge"):
        yield from _operands(arguments)
    elif program in _WRITING_CMDLETS and "directory" not in map(str.lower, arguments):
        yield from _parameter(arguments, ("-path", "-literalpath", "-filepath"), 0)
    elif program in _COPIES or step.name in _COPIES:
        yield from _copies(arguments[program == "git" :], "-" in program)


def _edited_by(step: Invocation) -> list[str]:
    program, arguments = step.program.lower(), list(step.words[1:])
    if program == "find" and "-exec" in arguments:
        inner = Invocation(step.words[arguments.index("-exec") + 2 :])
        return [joined_path(arguments[0], UNNAMED)] if inner.program != "find" and _edited_by(inner) else []
    if program in ("sed", "gsed", "perl", "ruby") and any(_IN_PLACE.match(word) for word in arguments):
        return _after_script(arguments) or [UNNAMED]
    if program == "sd" or (program in ("awk", "gawk") and "inplace" in arguments):
        return _operands(arguments)[2:]
    if program in ("patch", "apply_patch") or step.name == "git apply":
        if not {"--check", "--dry-run", "--stat", "--cached"}.isdisjoint(arguments):
            return []
        patched = ["".join(names).strip() for names in _PATCHED.findall("\n".join([step.stdin, *arguments]))]
        return patched or (_operands(arguments, ("-i", "-d", "-p"))[:1] if program == "patch" else []) or [UNNAMED]
    if is_python(program) or program in _RUNS_SCRIPTS:
        return files_written_by_script("\n".join([*arguments, step.stdin]))
    return []


def _operands(arguments: list[str], with_value: tuple[str, ...] = ()) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for previous, word in pairs if word and word[0] != "-" and previous not in with_value]


def _after_script(arguments: list[str]) -> list[str]:
    """Returns the files of `sed -i` or `perl -pi`: the operands, less the script and macOS's ending for backups."""
    pairs = zip(["", *arguments], arguments, strict=False)
    arguments = [word for previous, word in pairs if not (previous == "-i" and re.fullmatch(r"\.\w{1,6}", word))]
    options = tuple({word for word in arguments[:50] if re.fullmatch(r"-[a-zA-Z0-9]*[ef]|--expression|--file", word)})
    has_script = options or any(word.startswith("--expression=") for word in arguments)
    return _operands(arguments, options)[0 if has_script else 1 :]


def _parameter(arguments: list[str], names: tuple[str, ...], position: int) -> list[str]:
    """Returns a cmdlet's parameter, given by its name or by its position."""
    pairs = list(zip(["", *map(str.lower, arguments)], arguments, strict=False))
    named = [word for previous, word in pairs if previous in names]
    unnamed = [word for previous, word in pairs if word[:1] != "-" and (previous[:1] != "-" or previous in _SWITCHES)]
    return named[:1] or unnamed[position:][:1]


def _copies(arguments: list[str], is_cmdlet: bool) -> list[str]:
    paths = _operands(arguments)
    if is_cmdlet:
        paths = _parameter(arguments, ("-path", "-literalpath"), 0) + _parameter(arguments, ("-destination",), 1)
    if len(paths) < 2:
        return []
    *sources, target = paths
    names = [re.split(r"[/\\]", source.rstrip("/\\"))[-1] for source in sources]
    last = re.split(r"[/\\]", target)[-1]
    is_folder = len(names) > 1 or last in ("", ".", "..") or ("." in names[0][1:] and "." not in last)
    folder = target.rstrip("/\\")
    return [f"{folder}/{name}" for name in names] if is_folder else [target]
