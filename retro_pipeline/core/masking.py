"""Masks secrets. Every text from a source passes through `mask` before it is cut, stored, embedded or logged."""

import re
from collections.abc import Callable
from typing import Any

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.text import printable

API_KEY = "***API_KEY***"
PASSWORD = "***PASSWORD***"

# A key may hold dots, but the full stop after it belongs to the sentence.
_TAIL = r"(?:\.[\w-]+)*+"
# Each rule comes with its cues; see `_RULES`.
_KEY_SHAPES = {
    r"sk-(?:ant|proj)-[\w-]{8,}": "sk-",
    r"sk-(?=[\w.-]{0,100}[0-9A-Z]|[a-z]{20})[\w-][\w.-]{14,}[\w-]": "sk-",
    r"[sr]k_(?:live|test)_\w{10,}": "k_live_ k_test_",
    r"gh[pousr]_[A-Za-z0-9]{16,}": "ghp_ gho_ ghu_ ghs_ ghr_",
    r"github_pat_\w{16,}": "github_pat_",
    r"glpat-[\w-]{16,}": "glpat-",
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}": "akia asia",
    r"AIza[\w-]{20,}": "aiza",
    r"(?:hf|npm)_[A-Za-z0-9]{20,}": "hf_ npm_",
    r"pypi-(?=[\w-]{0,100}[0-9A-Z]|[a-z]{20})[\w-]{20,}": "pypi-",
    r"xox[abeprs]-[\w-]{10,}": "xox",
    r"eyJ(?:(?![-_]eyJ)[\w-]){8,}+\.[\w-]{8,}": "eyj",
}
_KEY = lazy(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{'|'.join(_KEY_SHAPES)}){_TAIL}", re.ASCII)
_ARMOUR = r"[A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,40}-----"
_PRIVATE_KEY = lazy(rf"-----BEGIN {_ARMOUR}.*?(?:-----END {_ARMOUR}|\Z)", re.DOTALL)
_AUTHORIZATION = lazy(
    r"(authorization[\"']?\s*[:=]\s*[\"']?(?:bearer|basic|token)\s+|\bbearer\s+(?=[\w.~+/-]*\d))"
    r"[\w.~+/-]{7,}[\w~+/-]=*",
    re.IGNORECASE | re.ASCII,
)
_URL_PASSWORD = lazy(r"(://[^\s/:@]*:)[^\s/]+(?=@)")
_USER_FLAG = lazy(r"(\bcurl\b[^\n]{0,200}?\s(?:-u|--user)[ =]?[\"']?[^\s:]+:)[^\s\"']+")
_SHORT_FLAG = lazy(r"(\b(?:mysql\w*|mariadb\w*)\b[^\n|;&]{0,200}?\s-p[\"']?|\bsshpass -p ?[\"']?)[^\s\"'$][^\s\"']*")
# In a sentence, only what does not look like a word is taken for the password.
_SPOKEN = lazy(
    r"(\b(?:password|passphrase) (?:is|was):? [\"'`]?|パスワード\s*[:：=は]\s*[「\"'`]?)"
    r"(?=[!-~]*\d)[!#-&(-_a-~]{5,}(?<![.,;)])",
    re.IGNORECASE,
)
_NAME = r"pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|secret|token|(?:api|access|secret|private)[_-]?key"
_VALUE = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|`[^`\s\d]*+\d[^`\s]*+`|[^\s"'`,;&)}\]][^\s"'`]*)"""
_ASSIGNMENT = lazy(
    rf"(?=[psta])(?P<name>{_NAME})(?:\\?[\"']|`|\*\*)?(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))[ \t]*)"
    rf"(?:\*\*[ \t]+)?\\?{_VALUE}",
    re.IGNORECASE,
)
_FLAG = lazy(rf"--[a-z-]{{0,20}}?(?P<name>{_NAME})(?P<sign> +)(?!-){_VALUE}", re.IGNORECASE)
_PLACEHOLDER = lazy(r"\$[{(A-Z]|\*\*\*|<|\{|(?:none|null|nil|true|false|str|string)\W*$", re.IGNORECASE)


def mask(text: str) -> str:
    """The text with keys and passwords replaced by markers, and without control characters."""
    text = printable(text)
    cues = _cues_in(text)
    for own_cues, pattern, replacement in _RULES if cues else ():
        if not own_cues.isdisjoint(cues) and (masked := pattern.sub(replacement, text)) != text:
            text, cues = masked, _cues_in(masked)
    return text


def without_private_keys(text: str) -> str:
    """Masks private keys ahead of a text that is masked piece by piece, since such a key spans lines.

    The lines keep their numbers.
    """
    return _PRIVATE_KEY.sub(lambda found: API_KEY + "\n" * found[0].count("\n"), text)


def _cues_in(text: str) -> list[str]:
    folded = text.casefold()
    if len(folded) < _SHORT and not _ANY_CUE.search(folded):
        return []
    return [cue for cue in _CUES if cue in folded]


def mask_values(value: Any, key: str = "") -> Any:
    """Mask every text in parsed JSON. A text counts as assigned to its key, so `{"password": "x"}` is caught."""
    if isinstance(value, dict):
        return {mask(str(name)): mask_values(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item, key) for item in value]
    # A number can be a password, but not a key: `"token": 1200` is a count.
    is_password = re.search("pass|pwd", key, re.IGNORECASE)
    may_be_secret = isinstance(value, str) or (is_password and type(value) is int)
    if may_be_secret and value and re.search(rf"(?:{_NAME})$", key, re.IGNORECASE):
        return PASSWORD if is_password else API_KEY
    return mask(value) if isinstance(value, str) else value


def _mask_value(match: re.Match[str]) -> str:
    value = match["value"]
    quote = value[0] if value[0] in "\"'`" else ""
    secret = value[1:-1] if quote else value.rstrip(".,;)}]")
    is_password = match["name"].lower().startswith(("pass", "pwd"))
    if not secret or _PLACEHOLDER.match(secret):
        return match[0]
    if not is_password and len(secret) < 8:
        return match[0]
    # "Reset the password: users forget it" and "token: expired" are prose; `password=word` is not.
    if not quote and match["sign"] != "=" and secret.isalpha() and len(secret) < 20:
        ends_line = match.string[match.end() : match.end() + 1] in ("", "\n") and secret == value
        if not (is_password and (ends_line or "=" in match["sign"])):
            return match[0]
    return match[0][: match.start("value") - match.start()] + value.replace(
        secret, PASSWORD if is_password else API_KEY, 1
    )


_NAME_CUES = "passw passphrase _pass _pwd secret token key"
# In order. A pattern runs only on a text that holds one of its cues in any case, which spares most texts all of them.
# A pattern that ignores case beyond ASCII needs cues without `i`: Turkish letters match it but fold otherwise.
_RULES: list[tuple[frozenset[str], re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (frozenset({"-----begin"}), _PRIVATE_KEY, API_KEY),
    (frozenset(" ".join(_KEY_SHAPES.values()).split()), _KEY, API_KEY),
    (frozenset({"authorization", "bearer"}), _AUTHORIZATION, rf"\1{API_KEY}"),
    (frozenset({"://"}), _URL_PASSWORD, rf"\1{PASSWORD}"),
    (frozenset({"curl"}), _USER_FLAG, rf"\1{PASSWORD}"),
    (frozenset({"mysql", "mariadb", "sshpass"}), _SHORT_FLAG, rf"\1{PASSWORD}"),
    (frozenset({"passw", "passphrase", "パスワード"}), _SPOKEN, rf"\1{PASSWORD}"),
    (frozenset(_NAME_CUES.split()), _ASSIGNMENT, _mask_value),
    (frozenset(_NAME_CUES.split()), _FLAG, _mask_value),
]
_CUES = sorted({cue for cues, _, _ in _RULES for cue in cues})
# One search is quicker than many on a short text, and slower on a long one.
_ANY_CUE, _SHORT = lazy("|".join(map(re.escape, _CUES))), 50
