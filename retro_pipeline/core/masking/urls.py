"""Finds secrets in addresses: before the host, in a webhook's path, and in a signed query."""

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.markers import API_KEY, PASSWORD, Span
from retro_pipeline.core.masking.names import Kind
from retro_pipeline.core.masking.values import is_random, is_secret

# A password may hold `@` or `/` unescaped, but a port is none: `host:80/@scope`.
_USER_INFO = lazy(
    r"://(?P<user>[^\s/:\"'`<>?#\\]*+)"
    r"(?::(?P<password>[^\s/\"'`<>]+|(?!\d+/|\$)[^\s@\"'`<>:]{1,80}))@(?=[\w\[$<{/])|://(?P<token>[\w.~%+=-]{16,}+)@"
)
_WEBHOOK = lazy(
    r"://(?:hooks\.slack\.com/(?:services|workflows|triggers)|(?:\w{1,10}\.)?discord(?:app)?\.com/api/webhooks"
    r"|[\w-]{1,60}\.webhook\.office\.com/webhookb2|outlook\.office\.com/webhook|hooks\.zapier\.com/hooks/catch"
    r"|[\w-]{1,30}\.infura\.io/v3|[\w-]{1,30}\.g\.alchemy\.com/v2|hooks\.[\w.-]{1,60}/services)/([\w/@-]{16,})"
)
# These names tell of a secret only in a query. Others, such as `key`, are found as assignments.
_QUERY = lazy(r"[?&](?i:sig|(?:x-amz-|x-goog-)?signature|code|appid|hmac|sid|ticket)=([\w%+/=.~-]{16,})")
# Go's MySQL driver and Oracle write no scheme.
_DSN = lazy(r"\w:([^\s:\"'`]{1,80})@(?:tcp|unix)\(|(?::thin:|sqlplus )\w{1,40}/(\S{1,80})@")


def url_secrets(text: str) -> list[Span]:
    """Finds the secrets in the text's URLs and connection strings."""
    spans: list[Span] = []
    if "://" in text:
        for found in _USER_INFO.finditer(text) if "@" in text else ():
            for part in ("user", "token"):
                if found[part] and is_secret(found[part], Kind.TOKEN) and len(found[part]) >= 16:
                    spans.append((*found.span(part), API_KEY))
            if found["password"] not in (None, "x-oauth-basic") and is_secret(found["password"], Kind.PASSWORD):
                spans.append((*found.span("password"), PASSWORD))
        for pattern in (_WEBHOOK, _QUERY) if "?" in text else (_WEBHOOK,):
            found_ones = [one for one in pattern.finditer(text) if is_random(one[1]) and "XXXXXXXX" not in one[1]]
            spans += [(*found.span(1), API_KEY) for found in found_ones]
    if "@" in text and ("@tcp(" in text or "@unix(" in text or ":thin:" in text or "sqlplus " in text):
        for found in _DSN.finditer(text):
            group = 1 if found[1] else 2
            if is_secret(found[group], Kind.PASSWORD):
                spans.append((*found.span(group), PASSWORD))
    return spans
