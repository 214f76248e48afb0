"""Finds values that are given to a telling name, in code, configuration, headers, options, markup or prose."""

import re
from collections.abc import Iterable

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.markers import API_KEY, PASSWORD, Span
from retro_pipeline.core.masking.names import CUES, FOREIGN_CUES, Kind, kind_of
from retro_pipeline.core.masking.values import JUDGED_LENGTH, is_code, is_placeholder, is_random, is_secret

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_LONGEST_NAME = 60
# Most names are followed by no value, or by plain words only. Those need no closer look.
_NAME_END = lazy(
    r"[\w-]{0,40}+(?:\.(?:prod|production|staging|dev|value)\b| \d(?=:))?"
    r"(?![,;)]\n|\Z|[./][^ ]|\. |(?: [a-z]{1,11}+,?){9})",
    re.ASCII,
)

_QUOTE = r"""\\{0,3}["'`]"""
_GAP = r"[ \t]{0,40}+"
_CLOSE = rf"(?:{_QUOTE})?(?:\]|\*\*|\[\d{{0,4}}\])?"
_LITERAL_NEXT = rf"(?=[\w:.(\[\]]{{0,30}}{_QUOTE})"
# "The key for staging is" speaks of the key, and "the key commit is" does not.
_ASIDE = (
    r"(?:(?:,| (?i:for|of|to|on|in|at|from|i|we|you|they|that|which|here|has|was|is|should|will"
    r"|value|given|\w{2,12}ed|\(\w+\)?))"
    r"(?: [\w'./@()-]{1,30}+,?){0,6}?)??"
)
_VERB = r"(?:(?: (?:is|was|to|be|ist|es|est|é)|'s)(?: now| just| still)?:?|:| [-=—–]>?)"
# The ways to join a name to its value, in the order in which they are tried.
_LINKS = {
    "typed": rf"(?:\??: ?[\w&\[][\w&'<>\[\]|?. ]{{0,30}}?| (?:string|\[\]byte)) ?= ?{_LITERAL_NEXT}",
    "paired": rf"{_CLOSE}(?:[,{{ ]{{0,2}}\s{{0,40}}+(?:{_QUOTE})?(?i:value|default|content)(?:{_QUOTE})? ?[:=]{_GAP}"
    r"|</(?:key|name)>\s{0,40}+<(?:string|value)>)",
    "fallback": rf"{_CLOSE}\)? ?(?:\|\||\?\?|\?:|or|[!=]==?) ?(?={_QUOTE})|:-",
    "below": rf"{_CLOSE} ?[:=](?: [|>]-?| ?[(\\])?\n\s{{0,40}}+(?:```\w{{0,10}}\n)?",
    "assigned": rf"{_CLOSE}{_GAP}(?:(?:[:?]|\|\||\?\?)?=(?![=>~])|=>|<-|:(?!:)|：|＝)(?:\*\*(?= ))?{_GAP}",
    "element": r"\"?(?: [\w:]{1,20}=\"[^\"\n]{0,40}\"){0,3}>(?:<!\[CDATA\[)?",
    "argument": rf"(?:{_QUOTE}, ?|\(){_LITERAL_NEXT}",
    "cell": rf"{_CLOSE}{_GAP}\|{_GAP}",
    "said": rf"{_CLOSE}(?:{_ASIDE}{_VERB}\s{{1,9}}+(?:```\w{{0,10}}\n)?| ?[はが是为는은] ?[:：]?)",
    "beside": rf"{_CLOSE},?[ \t]{{1,40}}+",
}
# With these the syntax leaves no doubt that the value belongs to the name.
_SURE = ("typed", "paired", "assigned", "element")
_PROSE = ("said", "beside", "cell", "below")
_LINK = lazy("|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items()))
_BESIDE = lazy(f"(?P<beside>{_LINKS['beside']})")

_SCHEME = r"(?:(?i:bearer|basic|token|apikey|api-key|key|bot|ssws) )?"
# A literal may be wrapped, as in `b"..."`, `SecretStr("...")` or `[]byte("...")`.
_WRAPPER = r"(?:[bruf@N]|(?P<wrapper>(?:[\w:.\[\] ]{1,30}\(){1,2}b?|\[|\())?"
_VALUE = lazy(
    rf"{_WRAPPER}(?P<escape>\\{{0,3}})(?:\"\"(?=\"\w))?(?P<quote>[\"'`]){_SCHEME}"
    rf"(?P<quoted>(?:(?!(?P=escape)(?P=quote))(?:\\.|.)){{0,{JUDGED_LENGTH}}}+)"
    rf"|(?:\*\*(?!\*)|[“‘「])?{_SCHEME}(?P<bare>[!#-&(-\[\]-_a-~]{{4,{JUDGED_LENGTH}}})"
)
_REST_OF_LONG = lazy(r"[\w+/=%~-]*+(?:\.[\w+/=%~-]+)*+", re.ASCII)
# A bare value ends where the next parameter or the closing tag starts.
_NEXT_FIELD = lazy(r"[&;,][\w.-]+[=:]|&amp;|</|\]\]>|&&|\*\*$|;[A-Z][a-z]+$")
_SETTING = lazy(r"[A-Za-z_]+=[^=]")
_PLAIN_WORD = lazy(r"(?!(?i:bearer|basic|token) )[A-Za-z]{0,11}+[.,:;)]?(?:\s|\Z)|[-|&>(]")
_DIGIT = lazy(r"\d")
_IDENTIFIER = lazy(r"[&*!$.]?[A-Za-z_]\w*!?")
_COMPOUND = lazy(r"_|[a-z][A-Z]|^[&*!$.]")
_PASSPHRASE = lazy(r"[A-Za-z]{4,}(?:-[A-Za-z]{4,}){2,}")
_LINE_END = lazy(r"[ \t]{0,40}(?:$|#|\\n)", re.MULTILINE)
_ENTRY_START = lazy(r"(?:^|\n|\\n)[\s\d→+>*\"'-]*[\w.]*$")

_COOKIE = lazy(r"[ \"']{0,2}[\w.-]{1,60}=([^\s;\"'`\\]{0,1000}+);?")
_LOGINS = ("auth", "credential", "credentials", "creds", "login", "authenticate")
_AFTER_USER = lazy(
    r"""(?:\\?["'])? ?[=:]? ?(?:\w{1,20})?[(\[]["'][\w@.-]{1,60}["'], ?["']([^"'\n]{1,200})["']"""
    r"|(?::| (?:are|is|as|with)):? `?[\w@.-]{1,40}`?(?: / |:)`?([^\s`\"']{1,60}[^\s`\"'.,)])"
)
_SAID_BEFORE = lazy(r"(?<![^\s`\"'])([^\s`\"']{6,}+)[`\"']? (?:is|as|for) (?:my|the|our|your|an?) (?:\w{1,15} ){0,2}\Z")
# A commit is as likely to be "for the token refresh", so only a name that ends the phrase counts.
_SAID_LAST = lazy(r"(key|token|secret|password)(?:[.,;!)]?(?:\n|\Z)|[.,;!)] | (?:and|for|to|in|when)\b)")
_ARTICLE = lazy(r" (?:is|as|for) (?:my|the|our|your|an?) ")
_SQL = lazy(r"""(?i)identified (?:with \w{1,40} )?by ["']([^"'\n]++)["']""")
_SIGNING = lazy(r"""(?i)jwt\.(?:sign|verify|encode|decode)\((?:\{[^}]{0,200}\}|\w{1,40}), ?["']([^"'\n]++)["']""")


def assigned_secrets(text: str, lower: str) -> list[Span]:
    """Finds every telling name, and judges the value that goes with it. `lower` has the text's positions."""
    cues = places_of(CUES, lower) + ([] if text.isascii() else places_of(FOREIGN_CUES, text))
    spans = _named_secrets(text, sorted(cues)) if cues else []
    if cues and "jwt." in lower:
        spans += [(*one.span(1), API_KEY) for one in _SIGNING.finditer(text) if is_secret(one[1], Kind.SECRET)]
    if "identified " in lower:
        spans += [(*one.span(1), PASSWORD) for one in _SQL.finditer(text) if is_secret(one[1], Kind.PASSWORD)]
    return spans


def places_of(cues: Iterable[str], text: str) -> list[tuple[int, int]]:
    places = []
    for cue in filter(text.__contains__, cues):
        at = -1
        while (at := text.find(cue, at + 1)) >= 0:
            places.append((at, at + len(cue)))
    return places


def _named_secrets(text: str, cues: list[tuple[int, int]]) -> list[Span]:
    """Widens each cue to its whole name. The work for one is bounded, but for a secret, which is then skipped."""
    spans: list[Span] = []
    done = 0
    for start, end in cues:
        if start < done:
            continue
        if text[start - 1 : start] == " " and (last := _SAID_LAST.match(text, start)):
            spans += _secrets_before(text, start, last[1])
        if rest := _NAME_END.match(text, end):
            done = rest.end()
            before = text[max(0, start - _LONGEST_NAME) : start]
            start -= len(before) - len(before.rstrip(_NAME_CHARACTERS))
            start += text[start - 1 : start + 1] in ("\\n", "\\t")
            if (kind := kind_of(text[start:done])) and (found := _secrets_after(text, start, done, kind)):
                spans += found
                done = found[-1][1]
    return spans


def _secrets_before(text: str, start: int, name: str) -> list[Span]:
    """Finds a generated value that comes before its name, as in "use X as the API key"."""
    if not _ARTICLE.search(text, max(0, start - 45), start):
        return []
    found = _SAID_BEFORE.search(text, max(0, start - 2 * JUDGED_LENGTH), start)
    if not found or not is_random(found[1]) or is_code(found[1]):
        return []
    kind = _with_word_before(text, start, name)
    return [(*found.span(1), kind.marker)] if kind and is_secret(found[1], kind, is_sure=False) else []


def _with_word_before(text: str, start: int, name: str) -> Kind | None:
    """Judges a name together with the word before it, which tells "API key" from "public key"."""
    return kind_of(f"{text[max(0, start - 20) : start - 1].rpartition(' ')[2]} {name.lower()}")


def _secrets_after(text: str, start: int, end: int, kind: Kind) -> list[Span]:
    """Judges what follows the name that lies between `start` and `end`."""
    name = text[start:end].lower()
    if name.endswith(_LOGINS) and (pair := _AFTER_USER.match(text, end)):
        group = 1 if pair[1] else 2
        if is_secret(pair[group], Kind.PASSWORD, is_sure=False) and (pair[1] or not is_code(pair[2])):
            return [(*pair.span(group), PASSWORD)]
    if name.endswith("login") and not text.endswith("vault ", 0, start):
        return []  # a login is a user's name, but for this one command
    if text.startswith("***", end) or not (link := _LINK.match(text, end)):
        return []
    if name.endswith("cookie") and (cookies := _cookies(text, link.end())):
        return cookies
    if kind is Kind.DOUBTFUL and text[start - 1 : start] in (" ", "."):
        if not (joined := _with_word_before(text, start, name)):
            return []
        kind = joined
    if link.lastgroup == "beside" and name[0] != "-" and _PLAIN_WORD.match(text, link.end()):
        return []
    # Only the text right after the name is an option's value: `--password hunter2 to log in`.
    for one in (_BESIDE.match(text, end), link) if link.lastgroup == "said" else (link,):
        if one and (value := _VALUE.match(text, one.end())) and (span := _Assignment(start, one, value, kind).secret()):
            return [span]
    return []


class _Assignment:
    """A name, what links it to a value, and that value with its quotes."""

    def __init__(self, start: int, link: re.Match[str], value: re.Match[str], kind: Kind) -> None:
        self.text, self.start, self.link, self.value, self.kind = link.string, start, link, value, kind
        self.name, self.how = self.text[start : link.start()], link.lastgroup
        self.is_option = self.name.startswith("--") and (link[0] == " " or self.how == "argument")
        self.is_sure = self.how in _SURE or self.is_option

    def secret(self) -> Span | None:
        """Gives the value's place if it is a secret."""
        whole = self.value["quoted"] or self.value["bare"] or ""
        if not self.is_sure and self.value["bare"] and len(whole) < 12 and whole.isalpha():
            return None
        # Test reports and prose use "pass" far more often than configuration does.
        if self.name.lower() == "pass" and self.link[0] != "=":
            if self.name == "PASS" or not (self.value["quote"] or _DIGIT.search(whole)):
                return None
            self.kind = Kind.DOUBTFUL if self.how in _PROSE else Kind.NEAR_PASSWORD
        if self.kind is Kind.DOUBTFUL and not self.is_sure and not self.name.isalpha():
            return None
        start = self.value.start("quoted" if self.value["quote"] else "bare")
        literal = self._quoted(whole) if self.value["quote"] else self._bare(whole, start)
        if not literal or not (is_secret(literal, self.kind, self.is_sure) or self._is_a_passphrase(literal)):
            return None
        end = start + len(literal)
        if len(literal) >= JUDGED_LENGTH - 5 and (rest := _REST_OF_LONG.match(self.text, end)):
            end = rest.end()
        return start, end, self.kind.marker

    def _is_a_passphrase(self, literal: str) -> bool:
        """Tells whether plain words are a passphrase.

        Hyphenated words are one when assigned to a key, and any words are one after `--passphrase`.
        """
        if self.kind is Kind.TOKEN and self.value["quote"] and self.how in _SURE and "key" in self.name.lower():
            return bool(_PASSPHRASE.fullmatch(literal)) and is_secret(literal, Kind.SECRET)
        return self.name == "--passphrase" and " " in literal and not is_placeholder(literal)

    def _quoted(self, literal: str) -> str | None:
        quote = self.value["quote"]
        # In `"Password: " + name + "."` the quote closes a string.
        if literal[:1] in " ,;)" or (self.text.endswith(quote, 0, self.start) and not self.link[0].strip(" :=")):
            return None
        if self.how == "argument" and self.link[0] != "(" and not self.is_option:
            self.kind = (
                self.kind if self.text.endswith(("(", "( "), 0, self.start - 1) else Kind.DOUBTFUL
            )  # a list's next item
        is_sql = self.how == "beside" and self.name == "PASSWORD"
        is_told = self.how == "said" and self.link[0] == " is " and self.kind is Kind.PASSWORD
        # A call may look the value up by a name, and so may Markdown's backticks.
        may_be_name = self.value["wrapper"] or (quote == "`" and not is_random(literal))
        self.is_sure = (self.is_sure or is_sql or is_told) and not may_be_name
        return literal

    def _bare(self, whole: str, start: int) -> str | None:
        literal = _NEXT_FIELD.split(whole, 1)[0].rstrip(".,;:)]}>")
        if self.text.endswith(("?", "&"), 0, self.start) and self.kind.marker == API_KEY:
            literal = literal.partition("#")[0]
            self.kind = Kind.TOKEN if self.name.lower() in ("key", "auth") and is_random(literal) else self.kind
        end = start + len(literal)
        if self.how == "element":
            is_closed = self.text.startswith(("</", "]]>"), end) or len(literal) == JUDGED_LENGTH
            return literal if is_closed and not is_code(literal) else None
        if not self.is_sure and _SETTING.match(literal):
            return None
        # After `NAME=`, as in a shell, a dot or a bracket is part of the value.
        is_shell = self.link[0] == "=" and self.name.isupper()
        if not (is_shell and _DIGIT.search(literal) and "env" not in literal) and is_code(literal):
            return None
        if self.how == "said":
            self.is_sure = self.kind is Kind.PASSWORD and bool(_PASSPHRASE.fullmatch(literal))
        elif self.is_sure and not self.is_option:
            self.is_sure = self._is_setting(literal, end, is_shell) or (self.kind is Kind.TOKEN and is_random(literal))
        return literal

    def _is_setting(self, literal: str, end: int, is_shell: bool) -> bool:
        """Tells whether a bare word is meant literally, as in a shell or YAML, and not as a variable or as prose."""
        if _IDENTIFIER.fullmatch(literal) and (
            self.text.startswith((",", ")"), end) or (_COMPOUND.search(literal) and not is_shell)
        ):
            return False
        if self.link[0] == "=":
            return True
        starts_line = _ENTRY_START.search(self.text[max(0, self.start - _LONGEST_NAME) : self.start])
        return bool(starts_line and _LINE_END.match(self.text, end)) and not literal.istitle()


def _cookies(text: str, at: int) -> list[Span]:
    """Finds the generated values in a `Cookie` header, whatever their names."""
    spans: list[Span] = []
    for _ in range(30):
        if not (cookie := _COOKIE.match(text, at)):
            break
        at = cookie.end()
        if is_secret(cookie[1], Kind.TOKEN, is_sure=False):
            rest = _REST_OF_LONG.match(text, cookie.end(1)) or cookie
            spans.append((cookie.start(1), rest.end(), API_KEY))
    return spans
