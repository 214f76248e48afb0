"""Errors that agents meet in every project, each with a readable title and what prevents it.

A pattern's capture group, if it has one, becomes part of the signature and fills the `{}` in the texts.
"""

import re

from retro_pipeline.core.lazy_re import lazy


class KnownError:
    def __init__(self, name: str, pattern: str, mode: str, title: str, advice: str, also_shell: bool = False) -> None:
        self.name, self.pattern, self.also_shell = name, lazy(pattern, re.MULTILINE), also_shell
        self.mode, self.title, self.advice = mode, title, advice


_GUESSED_PATH = (
    "tool_misuse",
    "Guesses a path that does not exist",
    "Tell the agent to search for a file before opening it, and outline the project's folders in its instructions.",
)

# Messages of the agent's client, matched against the first line of the result.
TOOL_ERRORS = (
    KnownError(
        "edit_before_read",
        r"File has not been read yet",
        "tool_misuse",
        "Edits a file before reading it",
        "Tell the agent to open a file with Read before it edits it; seeing it through Grep or a shell does not count.",
    ),
    KnownError(
        "edit_after_change",
        r"File has been (?:unexpectedly )?modified",
        "tool_misuse",
        "Edits a file that changed since it was read",
        "Tell the agent to read a file again after a formatter, a merge or a person has touched it.",
    ),
    KnownError(
        "edit_text_not_found",
        r"String to replace not found|^apply_patch verification failed: Failed to find",
        "tool_misuse",
        "Tries to replace text that is not in the file",
        "Tell the agent to copy the text to replace from a fresh reading of the file, white space included.",
    ),
    KnownError(
        "edit_text_ambiguous",
        r"Found \d+ matches of the string to replace",
        "tool_misuse",
        "Tries to replace text that occurs more than once",
        "Tell the agent to include enough surrounding lines to make the text unique, or to set replace_all.",
    ),
    KnownError(
        "edit_without_change",
        r"No changes to make",
        "tool_misuse",
        "Makes an edit that changes nothing",
        "Tell the agent to check whether a change is already in the file before it edits.",
    ),
    KnownError("guessed_path", r"^(?:Error: )?(?:File|Path|Directory) does not exist", *_GUESSED_PATH),
    KnownError(
        "read_directory",
        r"EISDIR",
        "tool_misuse",
        "Reads a directory as if it were a file",
        "Tell the agent to list a path that it does not know before reading it.",
    ),
    KnownError(
        "read_too_much",
        r"exceeds maximum allowed (?:tokens|size)",
        "context_exhaustion",
        "Reads a file that is too large to take in at once",
        "Tell the agent to search large files, or to read them with an offset and a limit.",
    ),
    KnownError(
        "missing_skill",
        r"Unknown skill: (\S+)|Skill (\S+) is not a prompt-based skill",
        "tool_misuse",
        "Calls a skill that is not available: `{}`",
        "Add the skill `{}`, or remove the instruction that mentions it.",
    ),
    KnownError(
        "missing_tool",
        r"No such tool available: (\S+)",
        "tool_misuse",
        "Calls a tool that is not available: `{}`",
        "Enable the tool `{}`, or remove the instruction that mentions it.",
    ),
    KnownError(
        "invalid_input",
        r"InputValidationError: (\S+)",
        "tool_misuse",
        "Calls `{}` with invalid arguments",
        "Give the agent an example of a correct call of `{}`.",
        also_shell=True,
    ),
    KnownError(
        "not_permitted",
        r"requested permissions? to|requires? approval|was blocked\. For security|^(?>.*?Permission to use ).* denied",
        "setup_failure",
        "Is stopped by a permission that was not granted",
        "Allow the calls that you are content with in the permission settings, and tell the agent to leave the rest.",
        also_shell=True,
    ),
)

# Messages of shells and interpreters, matched anywhere in a command's output.
SHELL_ERRORS = (
    KnownError(
        "command_timeout",
        r"^Command timed out",
        "timeout",
        "Runs a command that times out",
        "Tell the agent which commands are slow, so that it runs them in the background or with a longer limit.",
    ),
    KnownError(
        "command_not_found",
        r"command not found: ([\w.+-]+)|(?:^|: )([\w.+-]+): command not found|^\S*sh: \d+: ([\w.+-]+): not found",
        "setup_failure",
        "Runs `{}`, which is not on the path",
        "Install `{}`, or say in CLAUDE.md how to run it here.",
    ),
    KnownError(
        "missing_module",
        r"No module named '?([\w.]+)|Cannot find module '([^./'][^']*)'",
        "import_error",
        "Runs code that cannot import `{}`",
        "Install `{}`, or say in CLAUDE.md which environment to use.",
    ),
    KnownError(
        "shell_syntax",
        r"^(?>\(eval\):|\S*?sh:).*(?:parse error|syntax error|unmatched|unexpected EOF)",
        "syntax_error",
        "Writes a command that the shell cannot parse",
        "Say in CLAUDE.md which shell runs the commands, and ask for short commands or a script file.",
    ),
    KnownError(
        "wrong_directory",
        r"\bcd:.{0,300}[Nn]o such file or directory",
        "tool_misuse",
        "Changes into a directory that is not there",
        "Tell the agent to use absolute paths: the shell stays where an earlier `cd` left it.",
    ),
    KnownError("guessed_path", r"^(?:sed|cat|nl|head|tail): .{1,300}: No such file or directory", *_GUESSED_PATH),
    KnownError(
        "git_local_changes",
        r"Your local changes to the following files would be overwritten",
        "tool_misuse",
        "Runs a git command that would overwrite uncommitted changes",
        "Tell the agent to look at `git status` first, and to try another state in a worktree, not by stashing.",
    ),
    KnownError(
        "git_branch_in_worktree",
        r"is already (?:used by worktree|checked out) at",
        "tool_misuse",
        "Checks out a branch that another worktree is using",
        "Say in CLAUDE.md that this project uses worktrees, and to branch from `origin/main` without checking it out.",
    ),
    KnownError(
        "git_push_behind",
        r"! \[rejected\].{0,300}\((?:fetch first|non-fast-forward)\)",
        "tool_misuse",
        "Pushes a branch that is behind its remote",
        "Tell the agent to fetch and compare with the remote before it pushes.",
    ),
)

# By the first part of a signature: the advice as a rule for the agent itself. `{}` take the signature's other parts.
RULES_AGAINST = {
    "edit_before_read": "Open a file with Read before editing it; seeing it through Grep or a shell does not count.",
    "edit_after_change": "Read a file again before editing it, if a formatter, a merge or a person has touched it.",
    "edit_text_not_found": "Copy the text to replace from a fresh reading of the file, white space included.",
    "edit_text_ambiguous": "In an edit, include enough surrounding lines to make the text unique, or set replace_all.",
    "edit_without_change": "Before an edit, check whether the change is in the file already.",
    "guessed_path": "Search for a file before opening a path that you have not seen.",
    "read_directory": "List a path that you do not know before reading it.",
    "read_too_much": "Search a large file, or read it with an offset and a limit.",
    "missing_skill": "Do not call the skill `{}`; it is not available here.",
    "missing_tool": "Do not call the tool `{}`; it is not available here.",
    "invalid_input": "Check the parameters of `{}` before calling it.",
    "command_timeout": "Run a slow command in the background, or with a longer time limit.",
    "command_not_found": "Do not call `{}` directly; it is not on the path here.",
    "missing_module": "Run code that imports `{}` in the project's own environment; the default one lacks it.",
    "shell_syntax": "Keep shell commands short, and put anything longer in a script file.",
    "wrong_directory": "Use absolute paths: the shell stays where an earlier `cd` left it.",
    "git_local_changes": "Look at `git status` before switching, and try another state in a worktree, not by stashing.",
    "git_branch_in_worktree": "This project uses git worktrees: branch from `origin/main` without checking `main` out.",
    "git_push_behind": "Fetch and compare with the remote before pushing.",
    "refused_option": "Do not pass `{1}` to `{0}`; it is refused here.",
    "broken_build": "With each edit, check the imports, signatures and callers that it touches.",
}
