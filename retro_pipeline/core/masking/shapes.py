"""Finds the secrets that are known by their own shape, wherever they stand."""

import re

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.markers import API_KEY, Span
from retro_pipeline.core.masking.values import is_random

# These are keys even at the end of a word, where a removed colour code or carriage return may leave them.
_DISTINCT = r"sk-(?:ant|proj)-|gh[pousr]_|github_pat_|glpat-|whsec_|xox[abceoprs]-|[sr]k_(?:live|test)_|GOCSPX-|ya29\."
_PREFIXES = (
    r"sk[-_]|gl(?:rt|dt|ptt|cbt)-|gl(?:sa|c)_|xapp-|pypi-|(?:hf|npm|gsk|r8|ntn|sbp|rnd|re|tr_dev|nfp|pul|hvs|hvb)[_.]"
    r"|do[opr]_v1_|shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|lin_(?:api|oauth)_|sntry[su]_|pscale_[a-z]+_|dp\.(?:st|pt|sa)\."
    r"|(?:xai|pplx|nvapi|tvly|xkeysib|tskey|PMAK|NRAK|pul|key|pat-[a-z]{2}\d)-|(?:figd|lsv2|rubygems|secret|phx|ops|sq[upa])_"
    r"|AGE-SECRET-KEY-|SG\.|(?!pk_)[a-z]{2,12}_(?:live|sk|pat|secret)_"
)
_WHOLE = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}|(?:AIza|ATATT3|ATBB|AKCp)[\w=-]{20,}|(?:dapi|SK)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b"
    r"|eyJ(?:(?![-_]eyJ)[\w-]){8,}+\.[\w-]{8,}"  # JWT
    r"|\d{8,10}:AA[\w-]{30,}"  # Telegram
    r"|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}"  # Discord
    r"|(?<=1//)0[\w-]{30,}"  # Google's refresh token
    r"|[\w~.-]{3}\dQ~[\w~.-]{30,}"  # Azure
)
# The `m` ends a colour code that is written out, as in a JSON string.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]|\dm)|(?<=/bot))"
# A key may hold dots, but the full stop after it belongs to the sentence.
_TAIL = r"(?:\.[\w-]+)*+"
_KEY = lazy(
    rf"(?=[\w.~:-]{{15}})(?:(?=[sgwxrGy])(?P<distinct>{_DISTINCT})(?=[\w-]{{8}})"
    rf"|{_START}(?:(?P<prefix>{_PREFIXES})(?=[\w.-]{{15}})|{_WHOLE}))",
    re.ASCII,
)
_REST = lazy(rf"[\w-]*+{_TAIL}", re.ASCII)
_BODY = lazy(r"[\w.-]{1,120}", re.ASCII)
_LONG_CHUNK = lazy(r"[A-Za-z0-9]{15}|[0-9a-f]{8}-[0-9a-f]{4}-|\A(?=.*[A-Z])(?=.*[a-z])(?=.*\d).{30}")
_LETTERS_AND_DIGITS = lazy(r"[A-Za-z]{4}\d{4}|\d{4}[A-Za-z]{4}|[a-z]{20}")
_BLANKED = lazy(r"(?i)x{8}|0{12}")

# A key holds a long run of letters and digits, and `bytes.translate` finds those far faster than a pattern would.
_OUTLINE = bytes(ord("w" if bytes([byte]).isalnum() else "-" if byte in b"_-.~:" else " ") for byte in range(256))
_LONG_RUN, _SHORTEST_KEY = b"w" * 12, 18
# Words, a hash or a time hold no key, and are most of the long words.
_PLAIN_NAME = lazy(
    r"(?:[-_.:]*+(?:[A-Z]?[a-z]{2,19}+(?![a-z])|\d{1,4}+(?![\dA-Za-z])))++[-_.:]*+|[0-9a-f-]++|[0-9TZ:.-]++"
)

_HEADER = lazy(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,40}-{4,5}")
_FOOTER = lazy(r"-{4,5} ?END [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,40}-{4,5}")
_BASE64 = lazy(r"(?<!\\)[A-Za-z0-9+/]{16}")
_BASE64_REST = lazy(r"[A-Za-z0-9+/=]*")
_WORD = lazy(r"(?<!\\)[A-Za-z]{2}")
_LONGEST_GAP = 200


def vendor_keys(text: str) -> list[Span]:
    """Finds keys by the prefixes and forms that their vendors give them."""
    spans: list[Span] = []
    outline = text.encode("ascii", "replace").translate(_OUTLINE) + b" "
    end = 0
    while (run := outline.find(_LONG_RUN, end)) >= 0:
        start, end = outline.rfind(b" ", 0, run) + 1, outline.find(b" ", run)
        if end - start < _SHORTEST_KEY or _PLAIN_NAME.fullmatch(text, start, end):
            continue
        while found := _KEY.search(text, start, end):
            start = found.end()
            if _has_key_body(found):
                start = _end_of(_REST, text, start)
                spans.append((found.start(), start, API_KEY))
    return spans


def _has_key_body(found: re.Match[str]) -> bool:
    """Tells a key from a branch, a variable or a placeholder that starts like one."""
    if not found.lastgroup:
        return not _BLANKED.search(found[0])
    body = found.string[found.end() : _end_of(_BODY, found.string, found.end())]
    if _BLANKED.search(body):
        return False
    if found["distinct"]:
        return is_random(body) or bool(_LETTERS_AND_DIGITS.search(body))
    return bool(_LONG_CHUNK.search(body)) and is_random(body)


def private_keys(text: str) -> list[Span]:
    """Finds private keys, also quoted, numbered or cut short ones. A header with no key after it is only a mention."""
    spans: list[Span] = []
    end = 0
    while header := _HEADER.search(text, end):
        end = header.end()
        while line := _BASE64.search(text, end, end + _LONGEST_GAP):
            if _FOOTER.search(text, end, line.start()):
                break
            line_end = _end_of(_BASE64_REST, text, line.start())
            if not _is_key_line(text, end, line.start(), line_end):
                break
            end = line_end
        if end > header.end():
            footer = _FOOTER.search(text, end, end + _LONGEST_GAP)
            end = footer.end() if footer else end
            spans.append((header.start(), end, API_KEY))
    return spans


def _is_key_line(text: str, gap_start: int, start: int, end: int) -> bool:
    """Allows words before the line, such as `Proc-Type` or a log's prefix, only if it is plainly part of a key."""
    line = text[start:end]
    if not _WORD.search(text, gap_start, start):
        return line != line.lower() or is_random(line)
    return "DEK-Info" in text[gap_start:start] or (len(line) >= 40 and line != line.lower() and is_random(line))


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
