"""Errors that agents meet in every project, each with a readable title and what prevents it.

A pattern's capture group, if it has one, becomes part of the signature and fills the `{}` in the texts. How an agent's
client words its own errors is in `client_messages/`.
"""

import re

from retro_pipeline.core.lazy_re import lazy

# The signatures of errors that the agent sees at once and mends by itself.
SLIPS = frozenset(
    """edit_before_read edit_after_change edit_text_not_found edit_text_ambiguous edit_without_change guessed_path
    read_directory read_too_much invalid_input shell_syntax unmatched_glob wrong_directory git_local_changes
    git_push_behind broken_build""".split()
)
# By name: the failure mode, the title and the advice.
KINDS = {
    "edit_before_read": (
        "tool_misuse",
        "Edits a file before reading it",
        "Tell the agent to open a file with Read before it edits it; seeing it through Grep or a shell does not count.",
    ),
    "edit_after_change": (
        "tool_misuse",
        "Edits a file that changed since it was read",
        "Tell the agent to read a file again after a formatter, a merge or a person has touched it.",
    ),
    "edit_text_not_found": (
        "tool_misuse",
        "Tries to replace text that is not in the file",
        "Tell the agent to copy the text to replace from a fresh reading of the file, white space included.",
    ),
    "edit_text_ambiguous": (
        "tool_misuse",
        "Tries to replace text that occurs more than once",
        "Tell the agent to include enough surrounding lines to make the text unique, or to set replace_all.",
    ),
    "edit_without_change": (
        "tool_misuse",
        "Makes an edit that changes nothing",
        "Tell the agent to check whether a change is already in the file before it edits.",
    ),
    "guessed_path": (
        "tool_misuse",
        "Guesses a path that does not exist",
        "Tell the agent to search for a file before opening it, and outline the project's folders in its instructions.",
    ),
    "read_directory": (
        "tool_misuse",
        "Reads a directory as if it were a file",
        "Tell the agent to list a path that it does not know before reading it.",
    ),
    "read_too_much": (
        "context_exhaustion",
        "Reads a file that is too large to take in at once",
        "Tell the agent to search large files, or to read them with an offset and a limit.",
    ),
    "missing_skill": (
        "tool_misuse",
        "Calls a skill that is not available: `{}`",
        "Add the skill `{}`, or remove the instruction that mentions it.",
    ),
    "missing_tool": (
        "tool_misuse",
        "Calls a tool that is not available: `{}`",
        "Enable the tool `{}`, or remove the instruction that mentions it.",
    ),
    "invalid_input": (
        "tool_misuse",
        "Calls `{}` with invalid arguments",
        "Give the agent an example of a correct call of `{}`.",
    ),
    "not_permitted": (
        "setup_failure",
        "Is stopped by a permission that was not granted",
        "Allow the calls that you are content with in the permission settings, and tell the agent to leave the rest.",
    ),
    "command_timeout": (
        "timeout",
        "Runs a command that times out",
        "Tell the agent which commands are slow, so that it runs them in the background or with a longer limit.",
    ),
    "command_not_found": (
        "setup_failure",
        "Runs `{}`, which is not on the path",
        "Install `{}`, or say in CLAUDE.md how to run it here.",
    ),
    "missing_module": (
        "import_error",
        "Runs code that cannot import `{}`",
        "Install `{}`, or say in CLAUDE.md which environment to use.",
    ),
    "shell_syntax": (
        "syntax_error",
        "Writes a command that the shell cannot parse",
        "Say in CLAUDE.md which shell runs the commands, and ask for short commands or a script file.",
    ),
    "unmatched_glob": (
        "tool_misuse",
        "Writes an unquoted pattern that zsh finds no file for",
        "Say in CLAUDE.md that the shell is zsh, where a path or URL with `*`, `?` or brackets needs quotes.",
    ),
    "wrong_directory": (
        "tool_misuse",
        "Changes into a directory that is not there",
        "Tell the agent to use absolute paths: the shell stays where an earlier `cd` left it.",
    ),
    "git_local_changes": (
        "tool_misuse",
        "Runs a git command that would overwrite uncommitted changes",
        "Tell the agent to look at `git status` first, and to try another state in a worktree, not by stashing.",
    ),
    "git_branch_in_worktree": (
        "tool_misuse",
        "Checks out a branch that another worktree is using",
        "Say in CLAUDE.md that this project uses worktrees, and to branch from `origin/main` without checking it out.",
    ),
    "git_push_behind": (
        "tool_misuse",
        "Pushes a branch that is behind its remote",
        "Tell the agent to fetch and compare with the remote before it pushes.",
    ),
}


class KnownError:
    """One wording of a kind of error. An output has it only if it has one of the cues, which are quick to look for."""

    def __init__(self, name: str, pattern: str, cues: tuple[str, ...] = (), also_shell: bool = False) -> None:
        self.name, self.pattern, self.cues = name, lazy(pattern, re.MULTILINE), cues
        self.also_shell = also_shell  # a client's message that a shell call can get too
        self.mode, self.title, self.advice = KINDS[name]

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if not self.cues or any(cue in text for cue in self.cues) else None


class ErrorMessages:
    """How one agent's client words its own errors, and what it adds to a tool's output."""

    def __init__(self, errors: tuple[KnownError, ...] = (), wrapping: str = "(?!)") -> None:
        self.errors = errors
        self.wrapping = lazy(wrapping, re.MULTILINE)  # its group, if it has one, is the exit code

    def find(self, text: str, is_of_a_command: bool) -> tuple[KnownError, re.Match[str]] | None:
        """Returns the known error that the text's first line matches, with the match.

        Further down, the same words would be a file's or a program's, and not the client's.
        """
        line = text.partition("\n")[0]
        errors = (known for known in self.errors if known.also_shell or not is_of_a_command)
        return next(((known, match) for known in errors if (match := known.search(line))), None)

    def unwrap(self, output: str) -> str:
        """Returns the output without the client's own additions."""
        return self.wrapping.sub("", output).strip()

    def exit_code(self, output: str) -> int | None:
        return next((int(code) for code in self.wrapping.findall(output) if code.lstrip("-").isdigit()), None)


NO_MESSAGES = ErrorMessages()

# Messages of shells and interpreters, matched anywhere in a command's output. These keep a program from running.
OBSTACLES = (
    KnownError(
        "command_not_found",
        r"command not found: ([\w.+-]+)|(?:^|: )([\w.+-]+): command not found(?!:)|^\S*sh: \d+: ([\w.+-]+): not found",
        ("not found",),
    ),
    KnownError(
        "command_not_found",  # PowerShell and cmd
        r"'(?:[^'\n]{0,200}[/\\])?([\w.+-]+?)(?:\.exe|\.cmd|\.bat)?' is not\s+recognized\s+as\s",
        ("' is not",),
    ),
    KnownError(
        "missing_module",
        r"No module named '?([\w.]+)|Cannot find module '([^./'][^'\n]{0,200})'",
        ("No module named", "Cannot find module"),
    ),
    KnownError(
        "shell_syntax",
        r"^(?>\(eval\):|\S*?sh:).*(?:parse error|[sS]yntax error|unmatched|unexpected EOF)",
        ("parse error", "yntax error", "unmatched", "unexpected EOF"),
    ),
    KnownError(
        "shell_syntax",  # PowerShell
        r"^The token '\S+' is not a valid statement separator|^ParserError:|CategoryInfo +: ParserError",
        ("statement separator", "ParserError"),
    ),
    KnownError(
        "shell_syntax",  # cmd
        r"^The syntax of the command is incorrect|^\S+ was unexpected at this time",
        ("syntax of the command", "unexpected at this time"),
    ),
    KnownError(
        "wrong_directory",
        r"\bcd:.{0,300}(?:[Nn]o such file or directory|can't cd to)"
        r"|^(?:cd|Set-Location|Push-Location) ?: Cannot find path"
        r"|^The system cannot find the path specified",
        ("cd:", "Cannot find path", "cannot find the path"),
    ),
)
SHELL_ERRORS = (
    *OBSTACLES,
    KnownError(
        "guessed_path",
        r"^(?:sed|cat|nl|head|tail): .{1,300}: No such file or directory"
        r"|^(?:Get-Content|cat|type|gc) ?: Cannot find path|^The system cannot find the file specified",
        ("No such file", "Cannot find path", "cannot find the file"),
    ),
    KnownError("unmatched_glob", r"^(?:zsh|\(eval\)):(?:\d+:)? no matches found: ", ("no matches found",)),
    KnownError(
        "git_local_changes", r"Your local changes to the following files would be overwritten", ("Your local changes",)
    ),
    KnownError("git_branch_in_worktree", r"is already (?:used by worktree|checked out) at", ("is already ",)),
    KnownError("git_push_behind", r"! \[rejected\].{0,300}\((?:fetch first|non-fast-forward)\)", ("[rejected]",)),
)

# The errors that tell a fact about the machine or the project, by the first part of their signature, each as a rule for
# the agent. `{}` take the signature's other parts.
RULES_AGAINST = {
    "missing_skill": "Do not call the skill `{}`; it is not available here.",
    "missing_tool": "Do not call the tool `{}`; it is not available here.",
    "command_not_found": "Do not call `{}` directly; it is not on the path here.",
    "missing_module": "Run code that imports `{}` in the project's own environment; the default one lacks it.",
    "git_branch_in_worktree": "This project uses git worktrees: branch from `origin/main` without checking `main` out.",
    "refused_option": "Do not pass `{1}` to `{0}`; it is refused here.",
}
