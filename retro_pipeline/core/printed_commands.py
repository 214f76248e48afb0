"""Makes the `retro` commands that we print name their store, so that a pasted one cannot act on another."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace

# They act on one project's rules, lessons or set-up, which a store of many projects does not hold.
_FOR_ONE_PROJECT = frozenset(
    "approve crew doctor enforce init keep record reject retire review rules trust undo uninstall".split()
)
# What stands in quotation marks is somebody's words, and stays as it is.
_QUOTE_OR_COMMAND = re.compile(r"“[^”]*”|(?<=`)retro [a-z][^`]*(?=`)|(?<=\()(retro audit [\w-]+)(?=\))")
# The last kind is only a command's name, which cannot be pasted without its argument.
_NEEDS_NO_STORE = re.compile(r"^retro (?:demo|team)\b| --(?:project|all-projects)\b|^retro (?:enforce|keep|undo)$")


def from_home(path: Path | str) -> str:
    """Writes a path with `~` for the home folder, so that a report which is passed on does not name the user."""
    home = os.path.expanduser("~").rstrip(os.sep) + os.sep  # noqa: PTH111 (pathlib takes a tenth of the page's time)
    return f"~/{str(path).removeprefix(home)}" if home != os.sep and str(path).startswith(home) else str(path)


def with_commands_as_code(text: str) -> str:
    """Puts backticks around each command that stands bare in brackets."""
    return _QUOTE_OR_COMMAND.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)


@dataclass(frozen=True)
class Commands:
    """Writes commands for one store. Without `options`, they are for the store that the reader gets by default."""

    options: str = ""
    has_many_projects: bool = False

    @classmethod
    def from_anywhere(cls, workspace: Workspace, here: Path | None = None) -> "Commands":
        if workspace.all_projects and not workspace.team:
            return cls("--all-projects", has_many_projects=True)
        root = workspace.shown(workspace.root)
        path = str(root.relative_to(here)) if here and root.is_relative_to(here) else from_home(root)
        # A shell expands no tilde in quotes, but `--project` does.
        typed = path if path.startswith("~/") and shlex.quote(path[2:]) == path[2:] else shlex.quote(path)
        return cls(f"--project {typed}", workspace.all_projects)

    @classmethod
    def from_its_folder(cls, workspace: Workspace) -> "Commands":
        """For a file that is read while working in the project. No one works in the demo's or a team's folder."""
        is_implied = workspace.is_a_project and not workspace.read_settings().synthetic
        return cls() if is_implied else cls.from_anywhere(workspace)

    @classmethod
    def from_this_shell(cls, workspace: Workspace) -> "Commands":
        with suppress(RetroError):
            if Workspace.locate() == workspace:
                return cls(has_many_projects=workspace.all_projects)
        return cls.from_anywhere(workspace, Path.cwd())

    def __call__(self, words: str, *arguments: str) -> str:
        """Returns a command as code. `words` are ours, and `arguments` may be anyone's."""
        return f"`{self._addressed(' '.join(['retro', words, *map(shlex.quote, arguments)])).replace('`', chr(39))}`"

    def within(self, text: str) -> str:
        """Addresses each command that stands as code in a text of ours."""
        return _QUOTE_OR_COMMAND.sub(lambda found: found[0] if found[0][0] == "“" else self._addressed(found[0]), text)

    def _addressed(self, command: str) -> str:
        if _NEEDS_NO_STORE.search(command):
            return command
        if self.has_many_projects and command.split()[1] in _FOR_ONE_PROJECT:
            return f"{command} --project DIR"
        return f"{command} {self.options}".rstrip()
