"""Claude Code's own messages."""

from retro_pipeline.core.diagnosis.known_errors import ErrorMessages, KnownError

ERROR_MESSAGES = ErrorMessages(
    (
        KnownError("edit_before_read", r"File has not been read yet"),
        KnownError("edit_after_change", r"File has been (?:unexpectedly )?modified"),
        KnownError("edit_text_not_found", r"String to replace not found"),
        KnownError("edit_text_ambiguous", r"Found \d+ matches of the string to replace"),
        KnownError("edit_without_change", r"No changes to make"),
        KnownError("guessed_path", r"^(?:Error: )?(?:File|Path|Directory) does not exist"),
        KnownError("read_directory", r"EISDIR"),
        KnownError("read_too_much", r"exceeds maximum allowed (?:tokens|size)"),
        KnownError("missing_skill", r"Unknown skill: (\S+)"),
        KnownError("missing_tool", r"No such tool available: (\S+)"),
        KnownError("invalid_input", r"InputValidationError: (\S+)", also_shell=True),
        KnownError(
            "not_permitted",
            r"requested permissions? to|requires? approval|was blocked\. For security"
            r"|^(?>.*?Permission to use ).* denied",
            also_shell=True,
        ),
        KnownError("command_timeout", r"^Command timed out", also_shell=True),
    ),
    wrapping=r"</?tool_use_error>|\A(?:Error: )?Exit code (-?\d{1,10})\s*"
    r"|^(?:Shell cwd was reset to .*|\(\w+ completed with no output\)|\S*/shell-snapshots/snapshot-\S+: line .*)$",
)
