"""Brings the rules' history up to date, from git, the files on disk and what the store has kept of both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.text import digest
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.kept_code.git_commits import shallow_commits
from retro_pipeline.records.rules import RuleHistory
from retro_pipeline.rules.commits import CommitCache, committed_lineages, head_of
from retro_pipeline.rules.lineage import Lineage
from retro_pipeline.rules.loading import InstructionFile
from retro_pipeline.rules.statements import parsed, statements_of
from retro_pipeline.rules.uncommitted import Clock, History, with_working_tree
from retro_pipeline.store.store import Store

# Raise it when parsing or the derived checks would give other results. Git's history is then read again.
READING_VERSION = 4
Part = TypeVar("Part", "Look", CommitCache, History)
_ADAPTERS: dict[type, TypeAdapter[Any]] = {}  # each takes milliseconds to make


@dataclass
class Look:
    """The last time that the files or the commit were found changed."""

    version: int = READING_VERSION
    stamp: str = ""
    at: datetime | None = None
    has_problems: bool = False


@dataclass
class Update:
    history: History
    problems: dict[str, str]  # why a file cannot be read, by its path
    rows: list[RuleHistory]  # those that have changed


def stored_part(store: Store, kind: type[Part]) -> Part:
    row = store.first(RuleHistory, part=kind.__name__)
    return _adapter(kind).validate_json(row.content) if row else kind()


def _adapter(kind: type) -> TypeAdapter[Any]:
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]


def begin_reading_commits(run: Run) -> None:
    """Starts the first reading of git's history in another process.

    It takes seconds, and needs nothing of the store.
    """
    if (checkout := run.workspace.checkout) and not run.store.values(RuleHistory, "part"):
        run.begin_in_background(_all_commits, checkout, run.workspace.root)


def _all_commits(checkout: WorkTree, root: Path) -> CommitCache:
    commits = CommitCache()
    if head := head_of(checkout):
        committed_lineages(checkout, root, head, commits)
    return commits


def updated_history(
    run: Run, files: Sequence[InstructionFile], known_times: Mapping[str, datetime | None], is_first: bool
) -> Update | None:
    """Returns the rules' history brought up to date, or None if nothing has changed."""
    store, root, checkout = run.store, run.workspace.root, run.workspace.checkout
    head = head_of(checkout) if checkout else None
    stamp = digest(READING_VERSION, head, checkout and sorted(shallow_commits(checkout)), files)
    if (look := stored_part(store, Look)).stamp == stamp and not look.has_problems:
        return None
    is_outdated = look.version != READING_VERSION
    commits = run.from_background(_all_commits) or (CommitCache() if is_outdated else stored_part(store, CommitCache))
    committed = committed_lineages(checkout, root, head, commits) if checkout and head else {}
    sections = dict(commits.sections)  # a copy, since what was never committed is not worth keeping
    versions = [parsed(file, sections) for file in files]
    statements, last = statements_of(versions, sections), stored_part(store, History)
    if is_outdated:
        checks = {one.key: one.check for one in statements}
        last.lineages = {key: _rechecked(one, checks) for key, one in last.lineages.items()}

    problems = {one.path: one.problem for one in versions if one.problem}
    clock = Clock(root, run.now, look.at, known_times, is_first)
    history = with_working_tree(committed, statements, problems, last, clock)
    now = Look(stamp=stamp, at=look.at if stamp == look.stamp else run.now, has_problems=bool(problems))
    rows = [
        RuleHistory(part=type(part).__name__, content=_adapter(type(part)).dump_json(part).decode())
        for part in (now, commits, history)
    ]
    stored = store.select(RuleHistory)
    return Update(history, problems, [row for row in rows if row not in stored])


def _rechecked(lineage: Lineage, checks: Mapping[Any, dict[str, Any] | None]) -> Lineage:
    """Gives the lineage the check that its words yield now. A better check for the same words is no new wording."""
    statement = lineage.statement._replace(check=checks.get(lineage.statement.key, lineage.statement.check))
    wordings = (replace(one, check=statement.check) if one.text == statement.text else one for one in lineage.wordings)
    return lineage._replace(statement=statement, wordings=tuple(wordings))
