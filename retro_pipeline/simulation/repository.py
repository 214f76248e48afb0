"""Makes a synthetic git repository in which each session's code is committed, and part of it later rewritten."""

import shutil
import stat
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from retro_pipeline.core.git import git_environment
from retro_pipeline.simulation.work import WrittenCode

_COMMITTED_AFTER, _REWRITTEN_AFTER, _LAST_COMMIT_AFTER = timedelta(hours=2), timedelta(days=3), timedelta(days=9)


def write_repository(root: Path, written: Sequence[WrittenCode]) -> None:
    """Creates a repository with the written code. Without git it makes none, and kept code is then unknown."""
    if not (written and shutil.which("git")):
        return
    root.mkdir(parents=True, exist_ok=True)
    for arguments, given in (
        (["init", "--quiet", "--initial-branch=main", "--template="], ""),
        (["fast-import", "--quiet"], "".join(_commits(written))),
        (["read-tree", "--reset", "-u", "main"], ""),
    ):
        subprocess.run(["git", "-C", str(root), *arguments], input=given.encode(), env=git_environment(), check=True)
    # Git makes these read-only, and Windows would then refuse to delete the folder.
    for path in (root / ".git" / "objects").glob("*/*"):
        path.chmod(stat.S_IRUSR | stat.S_IWUSR)


def _commits(written: Sequence[WrittenCode]) -> Iterator[str]:
    files: defaultdict[str, dict[datetime, list[str]]] = defaultdict(dict)
    changes = [(one.at + _COMMITTED_AFTER, one, one.lines, "Extend") for one in written]
    changes += [(one.at + _REWRITTEN_AFTER, one, one.lines[: one.kept], "Rework") for one in written]
    yield _commit(written[0].at - timedelta(days=1), "Begin", "README.md", "An imaginary web shop.\n")
    for at, code, lines, verb in sorted(changes, key=lambda change: change[0]):
        files[code.file][code.at] = lines
        text = "".join(f"{line}\n" for own in files[code.file].values() for line in own)
        yield _commit(at, f"{verb} {code.file}", code.file, text)
    yield _commit(written[-1].at + _LAST_COMMIT_AFTER, "Release", "VERSION", "1.0\n")


def _commit(at: datetime, message: str, file: str, text: str) -> str:
    """Returns one commit in the format of `git fast-import`."""
    return (
        f"commit refs/heads/main\ncommitter Synthetic <synthetic@example.invalid> {at.timestamp():.0f} +0000\n"
        f"data {len(message)}\n{message}\nM 644 inline {file}\ndata {len(text.encode())}\n{text}\n"
    )
