"""The one exception that is meant for the user's eyes."""


class RetroError(Exception):
    """Something the user can put right. The message names the cause and is shown without a traceback."""
