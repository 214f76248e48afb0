"""Finds the instruction files, each with the agents that load it and the paths that it applies to."""

import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.workspace import Workspace, claude_projects, codex_folders
from retro_pipeline.records.rules import Origin
from retro_pipeline.rules.file_trees import RULES_FOLDER, FileTree, UserFiles, WorkingTree
from retro_pipeline.rules.imports import imports_of, paths_of

CLAUDE_CODE, CODEX = AGENTS = ("claude-code", "codex")
POLICY = ".claude/meta/human-policy.yaml"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_DEEPEST_IMPORT = 5  # Claude Code's own limit
_MOST_FILES = 500
_CODEX_BYTES = 32 * 1024  # its default for `project_doc_max_bytes`


@dataclass(frozen=True)
class InstructionFile:
    path: str  # where links lead: relative to the project, or absolute for the user's own
    text: str
    origin: Origin
    agents: tuple[str, ...]  # none if another file takes its place for each of them
    applies_to: tuple[str, ...]  # glob patterns; none for all paths
    is_nested: bool  # it is loaded only for work in a folder below the top
    problem: str | None = None  # why it cannot be read

    @property
    def last_line_for_codex(self) -> int | None:
        """Returns the last line that Codex loads, or None if it loads the whole file.

        Codex silently drops the rest of a long file.
        """
        content = self.text.encode(errors="replace")
        is_cut = self.origin == "project" and len(content) > _CODEX_BYTES
        return content[:_CODEX_BYTES].count(b"\n") if is_cut else None


class _Entry(NamedTuple):
    """A name under which agents look for a file."""

    name: str
    agents: tuple[str, ...]
    folder: str = ""
    is_rule_file: bool = False


def loaded_files(workspace: Workspace) -> list[InstructionFile]:
    """Returns the files as they are on disk: the project's, its policy, and the user's own."""
    if workspace.all_projects:
        return []
    own = _user_files() if workspace.is_a_project else []
    taken = {Path(one.path) for one in own}
    root, tree = workspace.root.resolve(), WorkingTree(workspace.root, workspace.checkout)
    return [*(one for one in project_files(tree) if root / one.path not in taken), *own]


def project_files(tree: FileTree) -> list[InstructionFile]:
    """Returns a project's instruction files and its policy, those of the top folder first."""
    files = _loaded(tree, _project_entries(tree), "project")
    if policy := tree.resolve(POLICY):
        text, problem = _read(tree, policy)
        files.append(InstructionFile(policy, text, "policy", AGENTS, (), is_nested=False, problem=problem))
    return files


def is_given_at_start(file: InstructionFile) -> bool:
    """Tells whether it is one of the project's own that an agent gets from the top folder. Proposals may edit those."""
    return file.origin == "project" and bool(file.agents) and not file.is_nested


def _project_entries(tree: FileTree) -> Iterator[_Entry]:
    rule_files: dict[str, list[str]] = {"": []}
    for name in sorted(tree.candidates()):
        before, mark, _ = f"/{name}".partition(f"/{RULES_FOLDER}/")
        folder = (before if mark else posixpath.dirname(before).removesuffix("/.claude")).strip("/")
        rule_files.setdefault(f"{folder}/" if folder else "", []).extend([name] if mark else [])
    with_claude_file: list[str] = []
    for folder in sorted(rule_files, key=lambda one: (one.count("/"), one)):
        if folder and tree.resolve(f"{folder}SKILL.md"):  # what lies there is the skill's, and read when it is called
            continue
        if any(tree.resolve(folder + name) for name in _CLAUDE_FILES):
            with_claude_file.append(folder)
        yield from (_Entry(folder + name, (CLAUDE_CODE,), folder) for name in _CLAUDE_FILES)
        yield from _codex_entries(tree, folder, folder)
        if not folder.startswith(tuple(with_claude_file)):
            yield _Entry(f"{folder}AGENTS.md", (CLAUDE_CODE,), folder)
        yield from (_Entry(name, (CLAUDE_CODE,), folder, is_rule_file=True) for name in rule_files[folder])


def _codex_entries(tree: FileTree, place: str, folder: str = "") -> Iterator[_Entry]:
    override = f"{place}AGENTS.override.md"
    yield _Entry(f"{place}AGENTS.md", () if tree.resolve(override) else (CODEX,), folder)
    yield _Entry(override, (CODEX,), folder)


def _user_files() -> list[InstructionFile]:
    tree, claude, codex = UserFiles(), claude_projects().parent, codex_folders()[0].parent
    rules = sorted((claude / "rules").rglob("*.md"))
    entries = [
        _Entry((claude / "CLAUDE.md").as_posix(), (CLAUDE_CODE,)),
        *(_Entry(path.as_posix(), (CLAUDE_CODE,), is_rule_file=True) for path in rules),
        *_codex_entries(tree, f"{codex.as_posix()}/"),
    ]
    return _loaded(tree, entries, "user")


def _loaded(tree: FileTree, entries: Iterable[_Entry], origin: Origin) -> list[InstructionFile]:
    """Links and identical copies count once, under the first name and with the agents of all."""
    files: dict[tuple[str, tuple[str, ...]], InstructionFile] = {}
    for file in (file for entry in entries for file in _with_imports(tree, entry, origin)):
        content = file.path if file.problem else file.text
        if (everywhere := files.get((content, ()))) and {*file.agents} <= {*everywhere.agents}:
            continue
        first = files.get(key := (content, file.applies_to), file)
        files[key] = replace(first, agents=tuple(sorted({*first.agents, *file.agents})))
        if len(files) >= _MOST_FILES:
            break
    return list(files.values())


def _with_imports(tree: FileTree, entry: _Entry, origin: Origin) -> Iterator[InstructionFile]:
    waiting, seen = deque([(entry.name, 0)]), set()
    applies_to: tuple[str, ...] = (f"{entry.folder}**",) if entry.folder else ()
    while waiting:
        name, depth = waiting.popleft()
        if not (path := tree.resolve(name)) or path in seen:
            continue
        seen.add(path)
        text, problem = _read(tree, path)
        if entry.is_rule_file and not depth:
            applies_to = tuple(entry.folder + pattern for pattern in paths_of(text)) or applies_to
        yield InstructionFile(path, text, origin, entry.agents, applies_to, bool(entry.folder), problem)
        if CLAUDE_CODE in entry.agents and depth < _DEEPEST_IMPORT:  # Codex knows no imports
            folder = posixpath.dirname(path)
            waiting += [(one if one[0] == "~" else posixpath.join(folder, one), depth + 1) for one in imports_of(text)]


def _read(tree: FileTree, path: str) -> tuple[str, str | None]:
    try:
        return tree.read(path), None
    except (OSError, ValueError) as error:
        return "", str(getattr(error, "strerror", None) or error)
