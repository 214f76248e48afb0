"""Tells whether the edits after a check may have changed its result."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from retro_pipeline.core.diagnosis.checks import checks_in, is_housekeeping
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.task_calls import task_calls
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.history.evidence.edits import file_name
from retro_pipeline.history.evidence.unseen_checks import changes_the_checkout
from retro_pipeline.records.events import CheckKind, FileEdit, ToolCall
from retro_pipeline.sources.agents.file_changes import repository_path

# Each language's extensions, and the programs that check no other language.
_LANGUAGES = (
    ("go", "go gotestsum golangci-lint staticcheck gofmt"),
    ("py pyi", "pytest python python3 ruff mypy pyright pylint flake8 tox"),
    ("js jsx mjs cjs ts tsx mts cts vue svelte", "npm pnpm yarn bun deno node tsc vitest jest eslint biome turbo next"),
    ("rs", "cargo"),
    ("java kt scala", "mvn mvnw gradle gradlew"),
    ("rb", "rspec rubocop rake"),
    ("cs fs", "dotnet"),
    ("swift", "swift xcodebuild"),
    ("c h cc cpp hpp", "cmake ctest"),
    ("php", "phpunit composer"),
    ("ex exs", "mix"),
)
_LANGUAGE_OF_EXTENSION = {one: index for index, (names, _) in enumerate(_LANGUAGES) for one in names.split()}
_LANGUAGE_OF_PROGRAM = {one: index for index, (_, names) in enumerate(_LANGUAGES) for one in names.split()}
_ELSEWHERE = re.compile(r"[/~.]|\w:")
_NOT_OF_THE_PRODUCT = re.compile(r"(?:^|/)(?:docs?|examples?|scripts|tmp|testdata|fixtures)/")
_SEPARATE_SUITE = re.compile("e2e|integration")
_PICKS_TESTS = re.compile(r" (?:-run|-k|--testNamePattern)[ =]|\w::\w|\btest_\w+\.py\b|[._](?:test|spec)\.\w{2,3}\b")
_LEAVES_TESTS_OUT = re.compile(r" (?:--(?:ignore|deselect|exclude|skip)|not )")
_COMMENT = re.compile(r"^\s*(?:#(?![\[!]|include|define|if)|/\*|\*(?:\s|/|$)|\{/\*).*|(?:^|\s)(?://|# ).*")
# An edit keeps only its changed lines, so one inside a docstring is known by reading like a sentence.
_PROSE = re.compile(
    r'\s*(?:""".*|(?!(?:from|import|export|return|assert)\b)[A-Za-z][^\s=(]* (?:[^\s=(]+ ){3,}[^=(]*[\w."])'
)
_LAYOUT = re.compile(r"[\s,;(){}'\"]+")
_MOVES_FILES = frozenset({"rm", "mv", "cp", "git rm", "git mv", "git clean"})


def picks_tests(run: ToolCall, tasks: ProjectTasks) -> bool:
    """Tells whether a call runs only tests that it chooses by their names or files."""
    commands = (" ".join(check.step.words) for check in checks_in(run.target, tasks) if check.kind == "test")
    return all(_PICKS_TESTS.search(one) and not _LEAVES_TESTS_OUT.search(one) for one in commands)


def covered_edits(
    kind: CheckKind, commands: Collection[str], edits: Sequence[FileEdit], earlier: Sequence[FileEdit], root: str
) -> list[FileEdit]:
    """Returns those of `edits` whose files one of the commands checks. `earlier` are the edits before the last."""
    steps = [
        step for one in commands for step in invocations(one) if not is_housekeeping(step) and step.program != "git"
    ]
    languages = {_LANGUAGE_OF_PROGRAM[step.program] for step in steps if step.program in _LANGUAGE_OF_PROGRAM}
    # A task's name does not tell its language, but the work before the run does.
    languages = languages or {language for edit in earlier or edits if (language := _language(edit)) is not None}
    scopes = [_folders_named(step, root) for step in steps] or [set()]
    return [
        edit
        for edit in edits
        if _language(edit) in languages and not _NOT_OF_THE_PRODUCT.search(edit.file)
        if not _ELSEWHERE.match(edit.file) or (earlier and _share_a_worktree(edit, earlier[-1], root))
        if any(not folders or not folders.isdisjoint(edit.file.split("/")) for folders in scopes)
        if kind != "test" or all(suite in " ".join(commands) for suite in _SEPARATE_SUITE.findall(edit.file))
    ]


def last_lasting_edit(edits: Sequence[FileEdit], calls: Sequence[ToolCall]) -> FileEdit | None:
    """Returns the last edit that changed code, and that neither another edit nor one of `calls` may have undone."""
    if any(map(changes_the_checkout, calls)):
        return None
    steps = (step for call in calls if call.action == "shell" for step in invocations(call.target))
    moved = {file_name(word.rstrip("/")) for step in steps if step.name in _MOVES_FILES for word in step.words[1:]}
    changed = {
        file
        for file, own in grouped_by(edits, "file").items()
        if _changes_code(own) and not any(fnmatchcase(part, name) for part in file.split("/") for name in moved)
    }
    return next((edit for edit in reversed(edits) if edit.file in changed and _changes_code([edit])), None)


def _folders_named(step: Invocation, root: str) -> set[str]:
    """Returns the names of the folders or packages to which a command is confined; none if it is not."""
    places = [word for word in step.words[1:] if word.startswith("./")] + [call.place for call in task_calls(step)]
    if step.directory and step.directory.rstrip("/") != root:
        places.append(repository_path(step.directory, root, root))
    return {file_name(place.rstrip("./*")) for place in places} - {""}


def _share_a_worktree(one: FileEdit, other: FileEdit, root: str) -> bool:
    """Tells whether two files lie in one folder that is not the project's, nor one above it."""
    shared = set(PurePosixPath(one.file).parents) & set(PurePosixPath(other.file).parents)
    return bool(shared - {PurePosixPath(), PurePosixPath(root), *PurePosixPath(root).parents})


def _language(edit: FileEdit) -> int | None:
    return _LANGUAGE_OF_EXTENSION.get(edit.file.rpartition(".")[2])


def _changes_code(edits: Sequence[FileEdit]) -> bool:
    """Tells whether one file's edits, taken together, show a change of more than comments, layout and order."""
    added, removed = "\n".join(edit.added for edit in edits), "\n".join(edit.removed for edit in edits)
    return _code_words(added) != _code_words(removed)


def _code_words(text: str) -> Counter[str]:
    lines = (_COMMENT.sub("", line) for line in text.splitlines() if not _PROSE.fullmatch(line))
    return Counter(word for line in lines for word in re.findall(r"\w+|\S", _LAYOUT.sub(" ", line)))
