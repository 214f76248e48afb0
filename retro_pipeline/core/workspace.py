"""Where everything lives, for one project, for all of a user's projects, or for a part of a team."""

import json
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from retro_pipeline.core import git_exclude, locations
from retro_pipeline.core.checkouts import WorkTree, checkout_around, main_checkout, work_tree_around
from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import make_private_folder, read_text, write_if_changed
from retro_pipeline.core.state_folder import documented_folder, is_open, state_folder
from retro_pipeline.core.state_setup import holds_state, settle_state
from retro_pipeline.core.team import EVERYONE, PEOPLE, PROJECTS, SETTINGS, TEAM_VARIABLE, Team, is_workspace_place
from retro_pipeline.core.text import digest, printable

CACHE = Path(".claude/cache")
RETROSPECTIONS = CACHE / "retrospections"
RULES = Path(".claude/rules/retro.md")
KNOWLEDGE = Path(".claude/meta/approved-memory.jsonl")
RULE_CHECKS = Path(".claude/meta/rule-checks.yaml")
TUNED_SETTINGS = Path(".claude/meta/retrospector-config.json")
TRACES = CACHE / "experiments/traces.db"


@dataclass
class Settings:
    """What a workspace remembers between runs, so that the sensor and the UI read what the CLI read."""

    transcript_folders: list[str] = field(default_factory=list)
    synthetic: bool = False
    offline_in_background: bool = False


@dataclass(frozen=True)
class Workspace:
    """A project's folder or, with `all_projects`, the user's data folder.

    With `team`, it is a folder in the team's: that of a project, of a person, or of everyone.
    """

    root: Path
    all_projects: bool = False
    team: Team | None = None

    @classmethod
    def in_team(cls, team: Team, *place: str) -> "Workspace":
        return cls(team.root.joinpath(*place), all_projects=place[0] != PROJECTS, team=team)

    @classmethod
    def _of_a_team(cls, folder: Path) -> "Workspace | None":
        for root in folder.parents[:2]:
            if is_workspace_place(place := folder.relative_to(root).parts) and (root / SETTINGS).is_file():
                if Team.named() != Team(root):
                    raise RetroError(f"{folder} is a team's. If you trust its servers, set {TEAM_VARIABLE}={root}.")
                return cls.in_team(Team(root), *place)
        return None

    @classmethod
    def locate(cls, project: Path | None = None, all_projects: bool = False) -> "Workspace":
        """The workspace that the arguments name, else the environment, else the working directory."""
        if all_projects or (project is None and os.environ.get("RETRO_ALL_PROJECTS") == "1"):
            return cls(retro_home(), all_projects=True)
        if named := project or os.environ.get("RETRO_PROJECT"):
            folder = Path(named).expanduser().resolve()
            if not folder.is_dir():
                raise RetroError(f"The project folder {folder} does not exist.")
            return cls._of_a_team(folder) or cls(Path(main_checkout(str(folder))))
        return cls._of_a_team(Path.cwd()) or cls(Path(checkout_around(str(Path.cwd())) or Path.cwd()))

    @classmethod
    def of(cls, project: "Workspace | Path | str | None") -> "Workspace":
        """Makes a workspace of any value that the Python API accepts for one."""
        return project if isinstance(project, Workspace) else cls.locate(Path(project) if project else None)

    def environment(self) -> dict[str, str]:
        """Variables under which another process locates this workspace."""
        if self.team:
            return {"RETRO_ALL_PROJECTS": "", "RETRO_PROJECT": str(self.root), TEAM_VARIABLE: str(self.team.root)}
        if self.all_projects:
            return {"RETRO_ALL_PROJECTS": "1", "RETRO_HOME": str(self.root)}
        return {"RETRO_ALL_PROJECTS": "", "RETRO_PROJECT": str(self.root)}

    @property
    def place(self) -> tuple[str, ...]:
        """Returns the workspace's path inside its team's folder."""
        return self.root.relative_to(self.team.root).parts if self.team else ()

    @property
    def inboxes(self) -> list[Path]:
        """Returns the folders of the team's inbox that this workspace reads."""
        if not self.team:
            return []
        return [
            self.team.inbox.joinpath(*sender)
            for sender in self.team.senders()
            if self.place in ((EVERYONE,), (PEOPLE, sender.person), (PROJECTS, sender.project))
        ]

    @property
    def name(self) -> str:
        if self.team:
            return printable(self.root.name)
        return "all projects" if self.all_projects else self.root.name or str(self.root)

    @property
    def is_a_project(self) -> bool:
        return not (self.all_projects or self.team)

    @property
    def checkout(self) -> WorkTree | None:
        """Returns the checkout that holds the project's files. The demo lies in git's own folder, and has none."""
        checkout = work_tree_around(str(self.root)) if self.is_a_project else None
        return None if checkout and self.root.is_relative_to(checkout.common_folder) else checkout

    @property
    def state(self) -> Path:
        return Path(state_folder(str(self.root))) if self.is_a_project else self.root

    def shown(self, path: Path) -> Path:
        """Returns a path in the state folder as the manual names it, where the link to that folder is in place."""
        link = self.root / locations.STATE
        if self.is_a_project and path.is_relative_to(self.state) and link.resolve() == self.state.resolve():
            path = link / path.relative_to(self.state)
        tree = work_tree_around(str(self.root.parent))
        is_the_demo = tree and self.root.is_relative_to(Workspace(Path(tree.top)).state)
        return Workspace(Path(tree.top)).shown(path) if tree and is_the_demo else path

    def state_warnings(self) -> list[str]:
        documented = self.root / locations.STATE
        if not (self.is_a_project and os.path.lexists(documented)) or documented.resolve() == self.state.resolve():
            return []
        cause = "came with the clone" if Clone().has_any_in(documented) else "could not be made a link"
        return [f"{documented} {cause}, and is not used. Your own reports and store are in {self.state}."]

    @property
    def trusts_clone(self) -> bool:
        """Whether a person has consented to the files that came with the clone.

        A state without an answer is from before there was the question, and counts as consent.
        """
        if not self.is_a_project:
            return bool(self.team)  # what is served to all of a user's projects is never a clone's
        if str(state := self.state) == documented_folder(str(self.root)) and state.is_dir() and is_open(str(state)):
            return False  # it may have come with a download
        try:
            return self._consent.read_text("utf-8").strip() == "yes"
        except (FileNotFoundError, NotADirectoryError):
            return holds_state(self.state)

    def set_trust(self, is_given: bool) -> None:
        write_if_changed(self._consent, "yes\n" if is_given else "no\n", is_only_copy=True)

    @property
    def _consent(self) -> Path:
        return self.state / locations.CONSENT

    def may_write_in(self, folder: Path) -> bool:
        """False where a link that came with the clone would take our files to a place of its author's choice."""
        name = folder.relative_to(self.root / CACHE.parent)
        return not Clone().links_to(Path(documented_folder(str(self.root))).parent / name)

    @property
    def policy(self) -> Path:
        return (self.root if self.all_projects else self.root / ".claude" / "meta") / "human-policy.yaml"

    @property
    def meta_retrospections(self) -> Path:
        documented = self.root / CACHE / "meta-retrospections"
        return documented if not self.all_projects and self.may_write_in(documented) else self.state / documented.name

    @property
    def recorded(self) -> Path:
        """Returns the folder with a copy of each recorded retrospection, and with those that a later one replaced."""
        return self.state / locations.RECORDED

    @property
    def database(self) -> Path:
        return self.state / locations.STORE

    @property
    def dashboard(self) -> Path:
        return self.state / "dashboard.md"

    @property
    def charts(self) -> Path:
        """Returns the folder of the dashboard's images."""
        return self.state / "charts"

    @property
    def page(self) -> Path:
        return self.state / "report.html"

    @property
    def reports(self) -> Path:
        return self.state / "reports"

    @property
    def graph_script(self) -> Path:
        return self.state / "graph.cypher"

    @property
    def last_summary(self) -> Path:
        return self.state / "last-summary.json"

    @property
    def shared_lessons(self) -> Path:
        """Returns the file in which a project offers its global lessons to the user's other projects."""
        return retro_home() / "global-lessons" / f"{digest(self.root)}.json"

    @property
    def reflections(self) -> Path:
        """Returns the folder of the reflections made on request. A run reads them as it does retrospections."""
        return self.state / "reflections"

    @property
    def replies(self) -> Path:
        """Returns the cache of a model's replies, which is keyed by the hash of the question."""
        return self.state / "replies"

    @property
    def commit_cache(self) -> Path:
        """Returns the folder with the ids and times of each repository's commits, as far as they have been read."""
        return self.state / "commits"

    @property
    def dagster_home(self) -> Path:
        return self.team.dagster_home if self.team else self.state / "dagster"

    @property
    def index(self) -> Path:
        return self.state / locations.INDEX

    @property
    def enforcement_index(self) -> Path:
        return self.state / locations.ENFORCEMENT_INDEX

    @property
    def index_lock(self) -> Path:
        return self.state / "index.lock"

    @property
    def receipt(self) -> Path:
        """Returns the file that records what `retro init` added to the project."""
        return self.state / locations.RECEIPT

    @property
    def spool(self) -> Path:
        return self.state / locations.SPOOL

    @property
    def lock(self) -> Path:
        return self.state / "run.lock"

    def settle(self) -> None:
        """Moves existing state to its place, and restores the link that `git clean` removes."""
        if self.is_a_project:
            settle_state(self.root)

    def prepare(self) -> None:
        """Create the state folder, private to its owner and hidden from git."""
        self.settle()
        try:
            make_private_folder(self.state)
        except OSError as error:
            raise RetroError(f"The folder {self.state} cannot be created: {error.strerror}.") from None
        if self.is_a_project and not self._consent.exists():
            self.set_trust(self.trusts_clone)
        if not (self.state / ".gitignore").exists():
            write_if_changed(self.state / ".gitignore", "*\n")
        self.settle()

    def prepare_cache(self, folder: Path) -> None:
        """Hides a folder of ours in `.claude/cache` from git, unless a team tracks it."""
        cache = self.root / CACHE
        if not (self.is_a_project and folder.is_relative_to(cache)):
            return
        if not cache.exists() and folder == self.root / RETROSPECTIONS:
            write_if_changed(cache / ".gitignore", "*\n")
        elif not ((cache / ".gitignore").exists() or Clone().has_any_in(folder)):
            git_exclude.add(cache.resolve() / folder.name)

    def read_settings(self) -> Settings:
        path = self.state / locations.SETTINGS
        try:
            stored = json.loads(read_text(path))
            folders = stored.get("transcript_folders", [])
            if not isinstance(folders, list) or not all(isinstance(folder, str) for folder in folders):
                raise ValueError("transcript_folders must be a list of paths")
            return Settings(folders, bool(stored.get("synthetic")), bool(stored.get("offline_in_background")))
        except (FileNotFoundError, NotADirectoryError):
            return Settings()
        except (ValueError, AttributeError) as error:
            raise RetroError(f"{path} cannot be read ({error}). Correct or delete it.") from None

    def write_settings(self, settings: Settings) -> None:
        self.prepare()
        write_if_changed(self.state / locations.SETTINGS, json.dumps(asdict(settings), indent=2) + "\n")

    def knows_transcripts(self, folders: list[Path]) -> bool:
        return all(self.short_path(one.resolve()) in self.read_settings().transcript_folders for one in folders)

    def remember_transcripts(self, folders: list[Path]) -> None:
        if self.knows_transcripts(folders):
            return
        settings = self.read_settings()
        names = [*settings.transcript_folders, *(self.short_path(folder.resolve()) for folder in folders)]
        settings.transcript_folders = list(dict.fromkeys(names))
        self.write_settings(settings)

    def short_path(self, path: Path) -> str:
        """Relative inside the workspace, so that the project can be moved; `root / short` gives it back."""
        if self.team and path.is_relative_to(self.team.inbox):
            return "../" * len(self.place) + path.relative_to(self.team.root).as_posix()
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)


def retro_home() -> Path:
    """Returns `RETRO_HOME` if it is set, else the platform's data folder."""
    if named := os.environ.get("RETRO_HOME"):
        return Path(named).expanduser().resolve()
    if sys.platform == "darwin":
        base = Path.home() / "Library" / "Application Support"
    elif sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    else:
        base = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return base / "retro-pipeline"


def claude_projects() -> Path:
    """The folder in which Claude Code keeps its transcripts."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().resolve() / "projects"


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().resolve()


def codex_folders() -> list[Path]:
    """The folders in which Codex keeps its rollouts."""
    return [codex_home() / "sessions", codex_home() / "archived_sessions"]
