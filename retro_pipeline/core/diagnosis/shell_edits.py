"""Tells which files a shell command writes."""

import re

from retro_pipeline.core.diagnosis.shell import invocations

_MAY_EDIT = re.compile(r"(?:sed|perl|cat|tee)\b")
_FILE = re.compile(r"[\w./@~-]+\.\w{1,6}")


def files_written(command: str) -> list[str]:
    if not _MAY_EDIT.search(command) or re.match(r"\s*cd /tmp/? ", command):
        return []
    paths: list[str] = []
    for step in invocations(command):
        in_place = step.program in ("sed", "perl") and any(
            re.match(r"-[a-zA-Z]*i|--in-place", word) for word in step.words
        )
        if in_place or step.program == "tee":
            paths += [word for word in step.words[1:] if not word.startswith("-")]
        elif step.program == "cat":
            paths += re.findall(r">\s*(\S+)", " ".join(step.words))
    return [path for word in paths if _FILE.fullmatch(path := word.strip("\"'"))]
