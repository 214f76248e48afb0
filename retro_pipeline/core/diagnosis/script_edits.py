"""Tells which files a short Python, JavaScript, Ruby or Perl script writes, where it names them literally."""

from retro_pipeline.core.lazy_re import lazy

_NAME = r"[A-Za-z_$][\w$]*+"
_LITERAL = r"""r?["'`][^"'`\n]{1,300}+["'`]"""
_VALUE = rf"({_LITERAL}|(?<![\w$.]){_NAME})"
_PATH = r"(?:(?:pathlib\.)?Path\(|path\.resolve\()"
# Each match is an assignment (two groups), a loop over literal paths (two), or a write (one of the rest).
_STATEMENT = lazy(
    rf"(?<![\w$.])({_NAME}) *+= *+{_PATH}?({_LITERAL}|{_NAME})\)?(?= *(?:[;\n#,]|\Z))"
    rf"|\bfor ({_NAME}) in [\[(]((?:\s*+{_LITERAL},?)++)"
    rf"""|\bopen\(\s*+{_VALUE}, *+(?:mode=)?["'](?:[wax]|r\+)"""
    rf"""|(?:\bPath\({_VALUE}\)|{_VALUE})\.(?:write_text\(|write_bytes\(|open\(["'][wa])"""
    rf"|\b(?:(?:write|append)File(?:Sync)?|writeTextFile|Bun\.write|File\.write|WriteAll(?:Text|Lines))\(\s*+{_VALUE}"
    r"""|\bopen\(?(?:my )?\$?\w++, *+["']>>?(?:["'], *+["'])? ?([^"'\n]{1,300}+)["']"""
    rf"|(?<![\w$.])({_NAME}) *+=(?!=)"
)
_LITERALS = lazy(_LITERAL)
_WRITES = ("open", "rite", "ppendFile")


def files_written_by_script(script: str) -> list[str]:
    if not any(cue in script for cue in _WRITES):
        return []
    known: dict[str, list[str]] = {}
    written: list[str] = []

    def paths(value: str) -> list[str]:
        return [value.removeprefix("r")[1:-1]] if value[-1] in "\"'`" else known.get(value, [])

    for name, value, variable, items, *targets, perl_path, computed in _STATEMENT.findall(script):
        if name:
            known[name] = paths(value)
        elif variable:
            known[variable] = [path for item in _LITERALS.findall(items)[:50] for path in paths(item)]
        elif computed:
            known.pop(computed, None)
        else:
            written += [perl_path] if perl_path else paths("".join(targets))
    return written
