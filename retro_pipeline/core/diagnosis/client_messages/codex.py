"""Codex's own messages."""

from retro_pipeline.core.diagnosis.known_errors import ErrorMessages, KnownError

ERROR_MESSAGES = ErrorMessages(
    (
        KnownError("edit_text_not_found", r"^apply_patch verification failed: Failed to find", also_shell=True),
        KnownError("guessed_path", r"^apply_patch verification failed: Failed to read file", also_shell=True),
        KnownError("command_timeout", r"^[Cc]ommand timed out", also_shell=True),
    ),
    wrapping=r"\AExit code:? (-?\d{1,10})\s*",
)
