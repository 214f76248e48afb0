"""Decides which of the names that the instructions cite are dead. Where it is in doubt, a name is not."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.records.rules import DeadReference
from retro_pipeline.rules.references import likely_names
from retro_pipeline.rules.references.citations import Citation
from retro_pipeline.rules.references.failed_searches import FailedSearch, while_named
from retro_pipeline.rules.references.likely_names import Guess
from retro_pipeline.rules.references.mentions import Mention
from retro_pipeline.rules.references.project_files import ProjectFiles, Removal

# One machine may lack a program that the rest of the team has.
_SESSIONS_WITHOUT_A_PROGRAM = 2
_SOURCE_CODE = frozenset(".go .rs .py .ts .tsx .swift .java .kt .rb .cs .cpp .c .php".split())
_RUNNER_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}
_HAS_UNLISTED_TASKS = re.compile(r"(?m)^(?:-?include|import|mod|alias)\b|^[^\s#:=]*[%$][^\n:=]*:(?!=)")


class Detector:
    def __init__(self, files: ProjectFiles, tasks: ProjectTasks, searches: Sequence[FailedSearch]) -> None:
        self._files, self._tasks, self._searches = files, tasks, searches

    def dead_among(self, citations: Sequence[Citation]) -> Iterator[DeadReference]:
        missing = [one for one in citations if not self._may_exist(one)]
        ignored = self._files.ignored(place for one in missing for place in self._plausible_places(one))
        missing = [one for one in missing if ignored.isdisjoint(self._plausible_places(one))]
        removals = self._files.removals({path for one in missing for path in _paths_of(one.mention)})
        for citation in missing:
            paths = _paths_of(citation.mention)
            own = [one for one in removals if any(f"/{path}/" in f"/{one.path}/" for path in paths)]
            if dead := self._judge(citation, own):
                yield dead

    def _plausible_places(self, citation: Citation) -> list[str]:
        """Returns the places whose folder exists, or all if none does."""
        places = citation.places if citation.mention.kind == "path" else []
        return [one for one in places if posixpath.dirname(one) in self._files.folders or "/" not in one] or places

    def _may_exist(self, citation: Citation) -> bool:
        mention, files = citation.mention, self._files
        if mention.kind == "path":
            is_outside = all(place.startswith("..") for place in citation.places)
            # A module is named without its extension, and a path often from some folder inside the project.
            is_somewhere = files.ending_in(mention.path) or files.with_any_extension(mention.path)
            return is_outside or bool(is_somewhere) or any(map(files.has, citation.places))
        if mention.kind == "script":
            return not (known := self._tasks_of(mention.runner)) or mention.name in known
        if mention.kind == "skill":
            is_the_users = any((claude_projects().parent / path).exists() for path in _paths_of(mention))
            return is_the_users or mention.name.lstrip("/") in self._skills
        return False

    def _judge(self, citation: Citation, removals: Sequence[Removal]) -> DeadReference | None:
        mention = citation.mention
        # While the name was right, a failure near it had another cause.
        near = [one for one in self._searches if one.is_for(mention) or one.path_under(mention)]
        caused = [
            one for one in while_named(citation.rule, mention.name, near) if not removals or one.at > removals[0].at
        ]
        session_count, guess = len({one.session_id for one in caused}), None
        if mention.kind == "path":
            guess = self._likely_path(citation, removals, caused)
            is_proven = bool(removals or (guess and guess.is_certain))
            is_dead = is_proven or self._is_the_projects(citation, was_sought=bool(caused), has_a_guess=bool(guess))
        elif mention.kind == "script":
            is_dead, guess = True, likely_names.similar_name(mention.name, self._tasks_of(mention.runner))
        elif mention.kind == "skill":
            # Any other may be the client's own, a plugin's, or a route of the product.
            is_dead, guess = bool(removals or caused), self._likely_skill(mention, removals)
        else:
            is_dead = session_count >= _SESSIONS_WITHOUT_A_PROGRAM
        if not is_dead:
            return None
        return DeadReference(
            rule_id=citation.rule.rule_id,
            name=mention.name,
            kind=mention.kind,
            likely_name=mask(guess.name) if guess else None,
            is_certain=bool(guess and guess.is_certain),
            failure_ids=[one.failure_id for one in caused],
            session_count=session_count,
            line_text=mask(citation.line_text),
            path=citation.rule.path,
            line=citation.line,
        )

    def _is_the_projects(self, citation: Citation, was_sought: bool, has_a_guess: bool) -> bool:
        """Tells whether a name that the project never had is meant as a path in it."""
        mention, files = citation.mention, self._files
        if "/" not in mention.path:
            extension = posixpath.splitext(mention.name)[1]
            is_code = extension in _SOURCE_CODE and any(one.endswith(extension) for one in files.files)
            return mention.has_extension and (was_sought or (is_code and mention.name[0] not in "._"))
        if mention.name.endswith("/") and not (was_sought or has_a_guess):
            return False  # git has no empty folders, and this one may wait for its first file
        if any(posixpath.dirname(place) in files.folders for place in citation.places):
            return True
        is_plainly_a_path = mention.has_extension or mention.name.endswith("/") or was_sought
        top = mention.path.partition("/")[0]
        return is_plainly_a_path and (top in files.folders or bool(files.ending_in(posixpath.dirname(mention.path))))

    def _likely_path(
        self, citation: Citation, removals: Sequence[Removal], caused: Sequence[FailedSearch]
    ) -> Guess | None:
        mention, files = citation.mention, self._files
        known_folder = (one for one in citation.places if posixpath.dirname(one) in files.folders)
        place = next(known_folder, mention.path)
        if removals and f"/{removals[0].path}".endswith(f"/{mention.path}"):
            place = removals[0].path
        guess = (
            likely_names.renamed(mention.path, removals, files)
            or likely_names.other_extension(mention.path, files)
            or likely_names.moved(mention.path, files)
            or likely_names.home_of(filter(None, (one.path_under(mention) for one in caused)), place, files)
        )
        if not (guess or removals):
            folder, name = posixpath.split(place)
            similar = likely_names.similar_name(name, map(posixpath.basename, files.beside(place)))
            guess = similar and similar._replace(name=posixpath.join(folder, similar.name))
        return guess and guess._replace(name=_written_like(mention, place, guess.name))

    def _likely_skill(self, mention: Mention, removals: Sequence[Removal]) -> Guess | None:
        name = mention.name.lstrip("/")
        renames = (likely_names.renamed(path, removals, self._files) for path in _paths_of(mention))
        new_names = [posixpath.basename(one.name).removesuffix(".md") for one in renames if one]
        guess = next((Guess(one, True) for one in new_names if one in self._skills), None)
        guess = guess or likely_names.similar_name(name, self._skills)
        return guess and guess._replace(name=mention.name.replace(name, guess.name))

    @cached_property
    def _skills(self) -> list[str]:
        skills = [posixpath.basename(posixpath.dirname(one)) for one in self._files.ending_in("SKILL.md")]
        commands = [one for one in self._files.files if one.endswith(".md") and "commands/" in one]
        return sorted({*skills, *(posixpath.basename(one).removesuffix(".md") for one in commands)})

    def _tasks_of(self, runner: str) -> list[str]:
        """Returns nothing where the runner may have more tasks than can be read."""
        paths = [path for name in _RUNNER_FILES.get(runner, ()) for path in self._files.ending_in(name)]
        try:
            if any(_HAS_UNLISTED_TASKS.search(read_text(self._files.root / path)) for path in paths):
                return []
        except (OSError, ValueError):
            return []
        packages = self._files.ending_in("package.json") if runner == "npm" else []
        if not all((self._files.root / one).exists() for one in packages):
            return []
        return [one.task for one in self._tasks.scripts if one.runner == runner]


def _paths_of(mention: Mention) -> list[str]:
    """Returns the endings of the paths at which git would have had it."""
    if mention.kind == "skill":
        return [f"commands/{mention.name.lstrip('/')}.md", f"skills/{mention.name.lstrip('/')}"]
    return [mention.path] if mention.kind == "path" and not mention.path.startswith("..") else []


def _written_like(mention: Mention, place: str, path: str) -> str:
    """Returns the path as seen from the folder that the dead name is relative to, and in its style."""
    if mention.path.startswith(".."):
        shared = posixpath.commonpath([place, path])
        return mention.name.rstrip("/").removesuffix(place.removeprefix(shared)) + path.removeprefix(shared)
    if posixpath.splitext(path)[0].endswith(f"/{(stem := posixpath.splitext(mention.path)[0])}"):
        path = stem + posixpath.splitext(path)[1]
    else:
        path = path.removeprefix(place.removesuffix(mention.path))
    is_folder = mention.name.endswith("/") and not posixpath.splitext(path)[1]
    return f"{'./' * mention.name.startswith('./')}{path}{'/' * is_folder}"
