"""Small operations on text that ids, storage and messages share."""

from collections.abc import Sequence

from retro_pipeline.core.lazy_re import lazy

_SURROGATE = lazy("[\ud800-\udfff]")
# Colour codes and control characters would act on a terminal, and PostgreSQL refuses NUL.
_CONTROL = lazy(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|\x1b[\]P^_X][^\x07\x1b\x9c\n]*+(?:\x07|\x1b\\|\x9c)"  # titles and links
    r"|\x1b[#%()*+][0-~]|\x1b[78=>Mc]"  # `tput sgr0` and its like
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def printable(text: str) -> str:
    """Removes control characters and whole terminal sequences, and replaces what UTF-8 cannot encode."""
    if text.isprintable() or text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))


def clip(text: str, limit: int) -> str:
    """Returns one line of at most `limit` characters, cut between words where that loses little."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    cut = line[: limit - 1]
    space = cut.rfind(" ")
    return (cut[:space] if space > limit * 0.7 else cut).rstrip(",;:-– ") + "…"


def ends_of(text: str, each: int) -> str:
    return text if len(text) <= 2 * each else f"{text[:each]}\n…\n{text[-each:]}"


def span_of_days(first: object, last: object) -> str:
    return f"on {first}" if first == last else f"from {first} to {last}"


def quoted(text: str, limit: int = 120) -> str:
    return f"`{clip(text, limit).replace('`', chr(39))}`"


def digest(*parts: object, length: int = 10) -> str:
    """Returns a hexadecimal hash that is the same on every machine and in every run."""
    import hashlib  # it loads OpenSSL, which most hook calls do not need

    joined = "\x1f".join(map(str, parts)).encode("utf-8", "replace")
    return hashlib.sha256(joined).hexdigest()[:length]


def integer_key(text: str) -> int:
    """Returns a hash that fits a signed 64-bit column."""
    import hashlib

    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest(), signed=True)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Formats a count with its noun, as in `1 session` and `1,200 sessions`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """Joins the items as in `a, b and c`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def sentence(text: str) -> str:
    """Returns the text with a full stop, unless it already ends like a sentence."""
    return text if text.endswith((".", "!", "?", "…", "。")) else f"{text}."


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_sentence(text: str) -> bool:
    """Tells a few words of prose from a name, a number or a path. Japanese and Chinese have no spaces to count."""
    words = [word for word in text.split(maxsplit=50) if any(map(str.isalpha, word[:50]))]
    return len(words) >= 3 or sum("\u3040" <= letter <= "\u9fff" for letter in text[:200]) >= 6
