"""Tells which project a folder belongs to. Reads git's files and never runs git."""

import ntpath
import re
from pathlib import Path

from retro_pipeline.core.checkouts import project_root

# A drive as Windows writes it, and as WSL, Cygwin and Git Bash do. For Git Bash, only the usual letters are telling.
_DRIVE = re.compile(r"(?:/?([A-Za-z]):|/(?:mnt|cygdrive)/([a-z])|/([c-h]))(?=[/\\]|$)")
_LONG_PATH = re.compile(r"\A[/\\]{2}[?.][/\\](UNC[/\\])?", re.IGNORECASE)
_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)


def project_name(root: str) -> str:
    """Returns the git remote where it can be read, else the folder in its standard spelling."""
    return remote_of(root) or standard_folder(root)


def standard_folder(folder: str) -> str:
    """Returns one spelling for all the ways to write a folder. Windows ignores case, so its paths get lower case."""
    folder = _LONG_PATH.sub(lambda found: "\\\\" if found[1] else "", folder)
    if drive := _DRIVE.match(folder):
        rest = ntpath.normpath("\\" + folder[drive.end() :].lstrip("/\\"))
        return f"{''.join(drive.groups('')).upper()}:{rest.lower()}"
    if re.match(r"[/\\]{2}[^/\\]", folder):  # a share
        return ntpath.normpath(folder).lower().rstrip("\\")
    return folder.rstrip("/") or folder


def remote_of(root: str) -> str | None:
    """Returns the checkout's git remote as `host/owner/repository`, if it can be read."""
    if not Path(root).is_absolute():
        return None
    try:
        remotes = dict(_REMOTE.findall((Path(root) / ".git" / "config").read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return None
    if not remotes:
        return None
    url: str = remotes.get("origin") or next(iter(remotes.values()))
    without_login = re.sub(r"^(?:\w+://)?(?:[^/]*@)?", "", url)
    return re.sub(r":(?:\d+/)?", "/", without_login, count=1).rstrip("/").removesuffix(".git")


def lies_in(working_directory: str, root: Path) -> bool:
    """Tells whether work in this directory is work on the project at `root`, worktrees included."""
    path = Path(working_directory)
    if not path.is_absolute():
        return False
    try:
        path = path.resolve()
    except (OSError, ValueError):
        return False
    if path.is_relative_to(root) or Path(project_root(str(path))) == root:
        return True
    # A worktree that was deleted without `git worktree remove` is still on git's list.
    links = (root / ".git" / "worktrees").glob("*/gitdir")
    return any(path.is_relative_to(Path(link.read_text("utf-8", "replace").strip()).parent) for link in links)
