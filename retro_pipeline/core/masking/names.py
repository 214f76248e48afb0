"""Judges what a name such as `DB_PASSWORD_PROD`, `apiKey` or `pad_token` says about its value."""

from enum import Enum
from functools import lru_cache

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.markers import API_KEY, PASSWORD


class Kind(Enum):
    """The kind of secret that a name suggests.

    The weaker the suggestion, the more the value has to look like a secret.
    """

    PASSWORD = "anything that a person may choose"
    NEAR_PASSWORD = "the same, but no plain words"
    SECRET = "anything that a person may choose, if it is not short"
    TOKEN = "something generated"
    DOUBTFUL = "something long and generated, or no secret at all"

    @property
    def marker(self) -> str:
        return PASSWORD if self in (Kind.PASSWORD, Kind.NEAR_PASSWORD) else API_KEY


_FOREIGN_PASSWORDS = "passwort contraseña пароль パスワード 密码 密碼 비밀번호".split()
_FOREIGN_KEYS = "キー トークン シークレット 密钥 令牌".split()
# Every name that `kind_of` accepts holds one of these in lower case. Searching for them is what costs time.
CUES = "pass pw secret token key auth cred bearer cookie jwt _pat login psk".split()
FOREIGN_CUES = "ña пароль Пароль パスワード 密码 密碼 비밀번호".split() + _FOREIGN_KEYS

_WORD = lazy(r"[A-Z]?[a-zñ]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_PASSWORD = lazy(
    r"(?:.*(?:password|passwd|passphrase|passcode|pwd)|(?:db|ssh|store|key|require|admin|root|user|smtp|bind)?"
    rf"(?:pass|pw)|masterauth|psk|.*(?:{'|'.join(_FOREIGN_PASSWORDS)}))"
)
_TOKEN = lazy(
    r"(?:.*token|(?:api|access|secret|private|app|auth|license|master)keys?|credentials?|creds|authorization|bearer"
    rf"|jwt|pat|.*(?:{'|'.join(_FOREIGN_KEYS)}))"
)
_DOUBTFUL = frozenset("key keys tokens secrets passwords auth oauth authenticate authentication cookie login".split())
# Before `key`, these make it a credential.
_KEY_USES = frozenset(
    """api access secret private priv signing sign encryption encrypt enc crypto master license licence client auth
    account app application subscription service admin deploy shared preshared hmac aes jwt consumer webhook write
    ingest server storage functions integration routing developer security unseal recovery""".split()
)
# Before `key` or `token`, these make it a part of some data structure.
_OTHER_USES = frozenset(
    """public pub publishable site host cache sort primary foreign partition idempotency dedup dedupe unique row range
    object map query lookup index group item entity message translation locale label project issue lock hash pad eos
    bos unk sep cls mask next prev page continuation pagination cancel cancellation max min num total input output
    unexpected gpg recv restore asset rsa eddsa""".split()
)
# Before `password` or `pass`, these make it a label, or one run of several.
_ACTIONS = frozenset("show hide forgot toggle has is first second render compiler".split())
# After the telling word, these say that the value describes the secret.
_ABOUT = frozenset(
    """id ids name names file files path paths dir url uri endpoint host type kind count length len size limit min max
    usage used ttl expiry expires expiration timeout at header field label prefix suffix pattern regex format policy
    ref env var arn hint placeholder prompt error message msg mode method provider version algorithm alg enabled
    required fingerprint hash digest sha checksum address index rate strength user username email domain scope issuer
    audience stdin param selector class command cmd input text title description template hasher encoder backend
    strategy store manager validator rule rules route page link region schedule""".split()
)
# After the telling word, these only say which of several it is.
_WHICH = frozenset(
    """prod production live dev development staging stage test qa uat local old new current previous default base
    value str string plain raw b admin root primary secondary backup confirm confirmation""".split()
)


def words_of(name: str) -> list[str]:
    """Splits a name in any letter case or style into its words, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """Tells which kind of secret the name stands for, if any. Its last telling word decides."""
    words = words_of(name)
    for index in reversed(range(len(words))):
        if kind := _kind_of_word(words[index], words[index - 1] if index else "", name.isupper()):
            rest = words[index + 1 :]
            if _WHICH.issuperset(rest):
                return kind
            if rest[-1] in _ABOUT or rest[0] in _ABOUT:
                return None
            if kind.marker == PASSWORD and (words[index] != "pass" or name.isupper()):
                return Kind.NEAR_PASSWORD
            return Kind.TOKEN if name.isupper() and kind is not Kind.DOUBTFUL else Kind.DOUBTFUL
    return None


def _kind_of_word(word: str, before: str, is_upper: bool) -> Kind | None:
    if _PASSWORD.fullmatch(word):
        return None if before in _ACTIONS else Kind.PASSWORD
    if word.endswith("secret") or (before, word) == ("secret", "key"):
        return Kind.SECRET
    if before in _OTHER_USES:
        return None
    if _TOKEN.fullmatch(word) or (word in ("key", "keys") and before in _KEY_USES):
        return Kind.TOKEN
    if word in ("key", "auth") and before and is_upper:
        return Kind.TOKEN
    return Kind.DOUBTFUL if word in _DOUBTFUL else None
