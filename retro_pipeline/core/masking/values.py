"""Judges whether a value looks like a secret, or like words, code, a path or a placeholder."""

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.names import Kind, words_of

# A value is judged by its start, which bounds the work for each name.
JUDGED_LENGTH = 200
_SHORTEST = {Kind.PASSWORD: 4, Kind.NEAR_PASSWORD: 6, Kind.SECRET: 8, Kind.TOKEN: 8, Kind.DOUBTFUL: 16}

_PIECE = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SPEAKABLE = lazy(
    r"(?i)(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]))(?=.*[aeiouy])[a-z]{3,}"
    r"|id|db|is|to|of|in|on|by|my|ui|js|ts|https?|html|jwt|ssh|ssl|tls|sql|cfg|ctx|src|str|sdk|pwd"
)
_CHUNK = lazy(r"[A-Za-z0-9]{6,}")
_HEX = lazy(r"(?i)(?:0x)?(?=.*\d)(?=.*[a-f])[0-9a-f-]{8,}")
_UUID = lazy(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Words before a hash make a cache key or an id.
_LABELLED = lazy(r"[a-z]{3,}[-:./](?:[a-z]{2,}|v\d)[-:./\d]|(?:[a-z]{3,}|v\d)[:/]|\w+=\w")
_DIGITS = lazy(r"\d+")
_MIXED = lazy(r"\A(?=.*[^\W\d_])(?=.*[\d!@#$%^&*+~])")
_ODD_SIGNS = frozenset("!@#$%^&*+=()")
_SYNTAX = lazy(r"[ ,\\]|\[\^|a-z|A-Z|0-9|\(\)|^\$(?:2[aby]|argon2\w*)\$|^ENC")
_TERMS = lazy(
    r"(?i)base(?:32|58|64)|sha-?\d+|md5|utf-?\d+|argon2|pbkdf2|oauth2|[hre]s(?:256|384|512)|aes-?\d+|rsa-?\d+|ed25519"
    r"|x509|pkcs#?\d+|u?int\d+|[uif](?:8|16|32|64)\b|i18n|k8s|e2e|auth0|\b[sv]\d\b|[12](?:password|fa)"
    r"|\b\d+[-+]?(?:bits?|bytes?|char\w*|digits?|days?|hours?|min\w*|[mn]?s|h|d)\b"
)
_LEFT_OUT = lazy(r"\$\{|^\$\(|\{\{|\*\*\*|\.\.\.|…|•|(?i:x{5}|redacted)|0{12}|://")
_SOMETHING_ELSE = lazy(
    r"\$\(|#\{|\\\(|%\(|^<[\w-]+$|^![a-zA-Z]+$|^(?i:ctrl|cmd|alt|shift)\+"
    r"|<[\w -]+>|\{[\w.:!\[\]'\"()]*\}|^\[.*\]$|^\{|^\(.*\)$|%[svdqw]\b|^%\w+%$|^@\w+[@/]|^__\w+__$"
    r"|^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+\d?|\d|env:\w+)(?![\w$!@#])|_\$[A-Z]"
    r"|^\^.*[\]$*+}]$|\[(?:a-z|A-Z|0-9|\^)|\\[wsd][+*{]|\.\*|\{\d+,\d*\}|^/.*/[gi]?$"  # a regular expression
    r"|^(?:arn|vault|env|file|ssm|secretref|sha\d+):|^ENC[\[(]|^pk_(?:live|test)_|^ssh-(?:rsa|ed)|^\$(?:2[aby]|argon2\w*)\$"
    r"|^[~^>=v]*\d+\.\d+[\w.+-]*$|^\d{4}-\d\d-\d\d|^--?[a-z][a-z-]*(?:=|$)|^#[0-9a-fA-F]{6}$"
    r"|^[\w.+-]+@[a-z-]+(?:\.[a-z]+)+$"
)
_PATH = lazy(
    r"(?:~|\.\.?)/|[A-Z]:\\|/[a-z.][\w.-]*(?:/|$)|/Users/|[a-z_.-]+/[a-z_.-]+(?:/|$)"
    r"|[\w./-]+\.(?:pem|key|json|ya?ml|txt|p12|p8|pub|env|toml|md|go|py|[jt]sx?|rs|swift|png|jpg|pdf|csv)(?:$|:)"
)
_EXPRESSION = lazy(
    r"[&*!@$:+-]{0,2}(?P<head>[A-Za-z_][\w$]*)(?:(?:[?!]?\.|::|->)[A-Za-z_$]|!?[(\[<{]|[?!]?\.$|\?$)"
    r"|[(\[{/]|\.[a-zA-Z]"
)
_DOTTED_PASSWORD = lazy(r"(?:[A-Z][a-z]+\.)+(?:[A-Z][a-z]+\d{2,}|\d+)!?")
_CLASSES = lazy(r"(?=.*[a-z]{2})(?=.*[A-Z])[A-Za-z]")
# A sign, digits for letters, or a number after a word: an identifier has none of these, or only by rare chance.
_AS_CHOSEN = lazy(
    r"[!$%&*#@^]|[a-z][013][a-z]{2}|^[A-Z][013][a-z]{2}|^[A-Z]?[a-z]{3,}[-_]?(?:[A-Z][a-z]{2,}[-_]?)?\d{2,4}$"
)
_NOT_CHOSEN = lazy(r"[/\\=<>|{}\[\]]|\*\*|#\d+$|@\d|_\w*_|^(?i:err|test|iso|rfc|http|user|python|node|win)")
_STAND_INS = frozenset(
    """your yours here example sample dummy fake mock mocked placeholder test testing changeme change replace insert
    enter todo tbd fixme foo bar xxx xxxx invalid wrong bad expired some masked hidden removed omitted""".split()
)
# A value made only of these words is a label, a type or a state.
_LABELS = frozenset(
    """password passwort passwd pass pwd pw passphrase secret token key api access auth client private user username
    my the a new old current confirm db database admin app value name field input text hash hashed reset forgot
    credentials none null nil undefined true false yes no on off ok str string int bool boolean bytes any object
    number unknown varchar required optional missing empty unset set not incorrect correct valid weak strong same env
    option flag argument parameter prompt ask error fail failed passed skip default auto include omit write read
    inherit n is was""".split()
)
_TELLING = frozenset("password passwd pass pwd pw secret secrets token key credentials".split())
_VARIABLE_NAME = lazy(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z]+(?:\.[a-zA-Z_]+)+")
_WORDS_AND_A_NUMBER = lazy(r"(?:[A-Z][a-z]+ ){1,3}\d{2,}!?")
_SENTENCE = lazy(r"[^ -~]|^[A-Z\W]|[.:!?,]$|\b(?:the|is|be|to|of|for|an?|and|or|not|must|in|with|from)\b|[=(;]")


def is_random(value: str) -> bool:
    """Tells whether the value reads as generated, and not as words and numbers put together."""
    value = value[:JUDGED_LENGTH]
    if _HEX.fullmatch(value) or is_jumble(value):
        return True
    if _DIGITS.search(value):
        value = _TERMS.sub("-", value)
    chunks = [chunk for chunk in _CHUNK.findall(value) if not chunk.isdigit()]
    if any(map(_is_random_chunk, chunks)):
        return True
    # Licence keys and the like come in short groups.
    groups = value.split("-")
    return len([one for one in groups if len(one) in (4, 5) and one.isalnum() and _MIXED.search(one)]) >= 3


def _is_random_chunk(chunk: str) -> bool:
    if len(chunk) < 8:
        return len(_DIGITS.findall(chunk)) >= 2
    pieces = _PIECE.findall(chunk)
    if sum(map(str.isdigit, pieces)) >= 3:
        return True
    speakable = sum(len(piece) for piece in pieces if _SPEAKABLE.fullmatch(piece))
    return speakable < (0.7 if len(pieces) > 5 else 0.5) * len(chunk)


def is_jumble(value: str) -> bool:
    """Tells whether the value mixes in punctuation as a password generator does, so that none of it is syntax."""
    if len(value) < 10 or len(_ODD_SIGNS.intersection(value)) < 2 or not _DIGITS.search(value) or _SYNTAX.search(value):
        return False
    pieces = _PIECE.findall(value)
    return len(pieces) > 5 and sum(len(piece) for piece in pieces if _SPEAKABLE.fullmatch(piece)) < 0.35 * len(value)


def is_chosen_password(value: str) -> bool:
    """Tells whether the value looks, by itself, as a password rule makes people write: `Tulip$Garage64`."""
    has_all_classes = _CLASSES.match(value) and _DIGITS.search(_TERMS.sub("", value))
    if not (has_all_classes and _AS_CHOSEN.search(value)):
        return False
    return not (is_placeholder(value) or is_code(value) or _NOT_CHOSEN.search(value))


def is_placeholder(value: str) -> bool:
    """Tells whether the value stands for a secret that is elsewhere, or for none."""
    if _LEFT_OUT.search(value) or len(set(value)) < 3:
        return True
    if _SOMETHING_ELSE.search(value) and not is_jumble(value):
        return True
    if _PATH.match(value) and not (len(value) >= 32 and is_random(value.split("/")[1 if "/" in value else 0])):
        return True
    is_chosen = len(value) <= 20 and _DIGITS.search(value) and not _ODD_SIGNS.isdisjoint(value)  # as in `Test@1234`
    if is_chosen or _STAND_INS.isdisjoint(words_of(value)):
        return False
    return not (len(value) >= 16 and is_random(value))


def is_code(value: str) -> bool:
    """Tells whether a value without quotes is a call, an attribute, an index or the like."""
    if not (found := _EXPRESSION.match(value)) or is_jumble(value) or _DOTTED_PASSWORD.fullmatch(value):
        return False
    is_token = set(value).isdisjoint("([{") and len(value) >= 24 and is_random(value)
    head = found["head"] or ""
    return not is_token and not (_DIGITS.search(head) and is_random(head))


def is_secret(value: str, kind: Kind, is_sure: bool = True) -> bool:
    """Judges a literal that is given to a name of this kind.

    `is_sure` says that the syntax does give it to the name. If it only stands near, plain words do not count.
    """
    value = value[:JUDGED_LENGTH]
    if len(value) < _SHORTEST[kind]:
        return False
    if kind is Kind.DOUBTFUL and (" " in value or _LABELLED.match(value) or not is_random(value)):
        return False
    if is_placeholder(value):
        return False
    if kind is Kind.NEAR_PASSWORD:
        kind, is_sure = Kind.PASSWORD, False
    if " " in value:
        is_chosen = is_sure and kind in (Kind.PASSWORD, Kind.SECRET)
        is_phrase = not _SENTENCE.search(value) or (kind is Kind.PASSWORD and _is_no_sentence(value))
        return is_chosen and is_phrase and _TELLING.isdisjoint(words_of(value))
    if kind is Kind.DOUBTFUL:
        return not _UUID.search(value) and _is_one_token(value)
    if is_random(value):
        return kind is Kind.PASSWORD or (_is_one_token(value) and (is_sure or len(value) >= 12))
    if _VARIABLE_NAME.fullmatch(value):
        return False
    is_mixed = bool(_MIXED.search(value) and _MIXED.search(_TERMS.sub("", value)))
    if kind is Kind.TOKEN:
        return is_sure and len(value) >= 12 and (is_mixed or value.isdigit()) and not set(value) & set(":/")
    if is_mixed or not is_sure:
        return is_mixed and len(value) >= 6 and (is_sure or kind is Kind.PASSWORD)
    if value.isdigit():
        return True
    words = words_of(value)
    is_name = len(words) > 1 and words[-1] in _TELLING
    return value.isascii() and not is_name and not _LABELS.issuperset(words)


def _is_no_sentence(value: str) -> bool:
    return is_random(value) or bool(_WORDS_AND_A_NUMBER.fullmatch(value))


def _is_one_token(value: str) -> bool:
    """Tells a generated value from a list, a path or an expression that merely holds one."""
    return value.isascii() and value.count(":") <= 2 and not (_PATH.match(value) and len(value) < 32)
