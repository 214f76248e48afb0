"""Masks secrets. Every text from a source passes through `mask` before it is cut, stored, embedded or logged."""

import re
from typing import Any

from retro_pipeline.core.text import printable

API_KEY = "***API_KEY***"
PASSWORD = "***PASSWORD***"

# A key may hold dots, but the full stop after it belongs to the sentence.
_TAIL = r"(?:\.[\w-]+)*"
_KEY_SHAPES = (
    r"sk-(?:ant|proj)-[\w-]{8,}",
    r"sk-(?=[\w.-]*[0-9A-Z]|[a-z]{20})[\w-][\w.-]{14,}[\w-]",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"gh[pousr]_[A-Za-z0-9]{16,}",
    r"github_pat_\w{16,}",
    r"glpat-[\w-]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}",
    r"AIza[\w-]{20,}",
    r"(?:hf|npm)_[A-Za-z0-9]{20,}",
    r"pypi-(?=[\w-]*[0-9A-Z]|[a-z]{20})[\w-]{20,}",
    r"xox[abeprs]-[\w-]{10,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}",
)
_KEY = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{'|'.join(_KEY_SHAPES)}){_TAIL}", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\Z)", re.DOTALL
)
_AUTHORIZATION = re.compile(
    r"(authorization[\"']?\s*[:=]\s*[\"']?(?:bearer|basic|token)\s+|\bbearer\s+(?=[\w.~+/-]*\d))"
    r"[\w.~+/-]{7,}[\w~+/-]=*",
    re.IGNORECASE | re.ASCII,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]*:)[^\s/]+(?=@)")
_USER_FLAG = re.compile(r"(\bcurl\b[^\n]{0,200}?\s(?:-u|--user)[ =]?[\"']?[^\s:]+:)[^\s\"']+")
_SHORT_FLAG = re.compile(
    r"(\b(?:mysql\w*|mariadb\w*)\b[^\n|;&]{0,200}?\s-p[\"']?|\bsshpass -p ?[\"']?)[^\s\"'$][^\s\"']*"
)
# In a sentence, only what does not look like a word is taken for the password.
_SPOKEN = re.compile(
    r"(\b(?:password|passphrase) (?:is|was):? [\"'`]?|パスワード\s*[:：=は]\s*[「\"'`]?)"
    r"(?=[!-~]*\d)[!#-&(-_a-~]{5,}(?<![.,;)])",
    re.IGNORECASE,
)
_NAME = r"pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|secret|token|(?:api|access|secret|private)[_-]?key"
_VALUE = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|`[^`\s]*\d[^`\s]*`|[^\s"'`,;&)}\]][^\s"'`]*)"""
_ASSIGNMENT = re.compile(
    rf"(?P<name>{_NAME})(?:\\?[\"']|`|\*\*)?(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))[ \t]*)"
    rf"(?:\*\*[ \t]+)?\\?{_VALUE}",
    re.IGNORECASE,
)
_FLAG = re.compile(rf"--[a-z-]{{0,20}}?(?P<name>{_NAME})(?P<sign> +)(?!-){_VALUE}", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\$[{(A-Z]|\*\*\*|<|\{|(?:none|null|nil|true|false|str|string)\W*$", re.IGNORECASE)


def mask(text: str) -> str:
    """The text with keys and passwords replaced by markers, and without control characters."""
    text = _PRIVATE_KEY.sub(API_KEY, printable(text))
    text = _KEY.sub(API_KEY, text)
    text = _AUTHORIZATION.sub(rf"\1{API_KEY}", text)
    for pattern in (_URL_PASSWORD, _USER_FLAG, _SHORT_FLAG, _SPOKEN):
        text = pattern.sub(rf"\1{PASSWORD}", text)
    return _FLAG.sub(_mask_value, _ASSIGNMENT.sub(_mask_value, text))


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
