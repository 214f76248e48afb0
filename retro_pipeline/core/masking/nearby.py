"""Finds the secrets that no name is given to: a value that looks like one, on a line that speaks of logging in."""

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.assignments import places_of
from retro_pipeline.core.masking.markers import API_KEY, PASSWORD, Span
from retro_pipeline.core.masking.names import Kind
from retro_pipeline.core.masking.values import is_chosen_password, is_random, is_secret

# Searching for these is far quicker than for a pattern, which is then tried only where they are.
_OF_LOGINS = ("passw", " pw ", " pw?", "cred", "login", "log in", "sign in", "net use", "admin / ", "root / ")
_OF_CALLS = ("connect(", "connection(", "auth(", "authenticate(", "authenticator(", "pdo(")
_OF_KEYS = ("id, '", 'id, "', "'0x", '"0x', "cat ")
_BEFORE, _AFTER, _LONGEST = 60, 160, 40
_WORD = lazy(r"""(?<![^\s"'`(:,])(?=[^\s\d]{0,39}+\d)[^\s"'`(),:;]{8,40}(?<!\.)(?=[\s"'`),;]|\.(?:\s|\Z)|\Z)""")
# The last argument of `login(user, password)` is a secret whatever it looks like.
_LOGIN_CALL = lazy(
    r"""(?i:\blogin|getConnection|BasicAuth|NetworkCredential|\bPDO|mysqli?_connect)\("""
    r"""(?:[^(),\n]{1,120}, ?){1,2}["']([^"'\n]{4,80})["']"""
)
_PGPASS = lazy(r"(?m)^[\w.*-]{1,120}:(?:\d{4,5}|\*):[\w*-]{1,63}:[\w*-]{1,63}:(\S{4,100})$")
# A client that is made with an id and a key, a wallet's key, and a file of one key that is printed.
_KEY_BY_PLACE = lazy(
    r"""(?i:sid|client_?id|app_?id|key_?id), ?["']([\w+/=-]{20,200})["']\)"""
    r"""|(?i:accounts: ?\[|wallet\(|from_key\()["'](0x[0-9a-f]{64})"""
    r"""|\bcat \S{0,100}(?:\.key|token|secret|password)(?:\.txt)?\n([\w+/=.-]{16,200})(?!\S)"""
)


def nearby_secrets(text: str, lower: str) -> list[Span]:
    """Finds secret-looking values near words about logging in.

    `lower` is the text in lower case, with the same positions.
    """
    spans: list[Span] = []
    done = 0
    for start, end in sorted(places_of(_OF_LOGINS + _OF_CALLS, lower)):
        if start < done or lower.startswith(('login":', 'login\\":'), start):  # in JSON, a login is a user's name
            continue
        first = max(text.rfind("\n", max(0, start - _BEFORE), start) + 1, start - _BEFORE, 0)
        line_end = text.find("\n", end, end + _AFTER)
        done = line_end if line_end >= 0 else end + _AFTER
        words = (one for one in _WORD.finditer(text, first, done + _LONGEST + 1) if one.start() < done)
        spans += [(*one.span(), PASSWORD) for one in words if is_chosen_password(one[0])]
        calls = _LOGIN_CALL.finditer(text, first, done + _AFTER) if "(" in text[start:done] else ()
        spans += [(*one.span(1), PASSWORD) for one in calls if is_secret(one[1], Kind.PASSWORD)]
    if ":5432:" in text or ":*:" in text or "pgpass" in text:
        spans += [(*one.span(1), PASSWORD) for one in _PGPASS.finditer(text) if is_secret(one[1], Kind.PASSWORD)]
    for start, _ in places_of(_OF_KEYS, lower):
        found = _KEY_BY_PLACE.search(text, max(0, start - 20), start + 2 * _AFTER)
        if found and (at := found.lastindex) and is_random(found[at]) and is_secret(found[at], Kind.TOKEN):
            spans.append((*found.span(at), API_KEY))
    return spans
