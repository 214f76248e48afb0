"""Tells from a command's output whether a sandbox may have stopped it."""

from retro_pipeline.core.lazy_re import lazy

# The system's own words for the refusals of Seatbelt, bubblewrap, Landlock and Windows.
_NO_ACCESS = lazy(
    r"[:\]] (?:operation not permitted|read-only file system)|listen eperm|"
    r"(?:[/\\][^\s/\\]{1,200}:|errno 13\]|eacces:) (?:permission denied(?! \(p)|access is denied)|"
    r"permission denied while trying to connect"
)
_NO_NETWORK = lazy(
    r"could not resolve host|: no such host|failure in name resolution|nodename nor servname|network is unreachable|"
    r"(?:getaddrinfo|code) (?:enotfound|eai_again)|failed to lookup address|error connecting to api\."
)
# A tool that cannot write its cache says so and goes on, and may then fail for a reason of its own.
_WARNING = lazy(r"\bwarn(?:ing)?\b|cachewarning")


def shows_a_denial(output: str, restricts_network: bool = True) -> bool:
    return bool(denial_line(output, restricts_network))


def denial_line(output: str, restricts_network: bool = True) -> str:
    """Returns the first line that reports refused access, or an empty string."""
    signs = (_NO_ACCESS, _NO_NETWORK) if restricts_network else (_NO_ACCESS,)
    lines = zip(output.split("\n"), output.lower().split("\n"), strict=True)
    return next(
        (line for line, low in lines if any(sign.search(low) for sign in signs) and not _WARNING.search(low)), ""
    )
