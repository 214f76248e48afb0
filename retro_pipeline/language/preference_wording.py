"""Puts a topic into words: its name, and a statement that holds beyond the session that it came from."""

import re
from functools import lru_cache

from retro_pipeline.core.terms import is_unspaced, stem, term_weights
from retro_pipeline.core.text import sentence, upper_first
from retro_pipeline.language.asks import Ask, ask_in
from retro_pipeline.language.opposites import negations, neutral_subjects
from retro_pipeline.language.speech_acts import plain
from retro_pipeline.records.preferences import Cluster, Signal

_CLUSTERS: dict[Cluster, re.Pattern[str]] = {
    "vocabulary": re.compile(r"\b(?:when i say|i mean|call (?:it|them)|the (?:term|word))\b|と呼|という意味"),
    "communication": re.compile(
        r"\b(?:answers?|repl(?:y|ies)|respon\w+|explain|summar\w+|ask|tell me|emojis?)\b|返事|返答|回答|説明|聞く|一声"
    ),
    "task_scope": re.compile(r"\b(?:unrelated|scope|only (?:change|touch)|asked for)\b|範囲|頼んだ"),
    "judgment": re.compile(r"\b(?:simpl\w+|readab\w+|performance|priorit\w+|trade-?off|clever)\b|優先|シンプル"),
    "avoid": re.compile(r"^(?:never|don't|do not|avoid|stop)\b|ないで|禁止|やめて"),
}
_COURTESY = re.compile(
    r"^(?:(?:and|also|but|no|nope|ok|okay|alright|please|just|so|oh|btw|wait|actually|hmm+|sorry|from now on|let's"
    r"|going forward|in general|(?:can|could|would) (?:you|we)"
    r"|(?:we|you) (?:should|must|need to)(?! (?:not|be)\b))\b[,:.]? +)+",
    re.IGNORECASE,
)
_FILE = (
    r"\.?([\w-]+)\.(?:md|py|go|rs|tsx?|jsx?(?<!node\.js)(?<!next\.js)(?<!vue\.js)|json|ya?ml|toml|txt|sh|sql|java|rb"
    r"|css|html|lock)\b(?::\d+)*`?(?: file)?"
)
# Only what tells of an occasion goes. "After 17:00" is part of a rule.
_PARTICULARS = (
    (r"https?://\S+", "the link"),
    (r" (?:on|since|from) \d{4}-\d\d-\d\d\b|(?<=said) at \d\d?:\d\d\b| (?:yesterday|today)\b", ""),
    (rf"(?:\bthe )?`?(?:[\w.~-]*/)*([\w.-]+)/{_FILE}", r"the \2 file in \1"),
    (rf"(?:\bthe )?`?{_FILE}", r"the \1 file"),
    (r" (?:as in|like|in|for|from|of) (?:(?:pr|issue) ?#?\d+|(?:cmd|task)_\d+|(?:commit|session) [0-9a-f-]{7,})\b", ""),
)
_SAYS_NOTHING = frozenset(
    map(
        stem,
        """please wait stop wrong right revert undo try again thing stuff way want like think know mean meant said told
        ask actually sorry okay ok yes hmm huh let go back good bad really now here
        something anything work change""".split(),
    )
)


def generalised(signal: Signal) -> Ask | None:
    """Returns the common ask behind an afterthought ("add a test for the cart") or a reproach ("why a new helper?").

    The words of either are about the thing at hand, and make no rule.
    """
    if signal.origin != "transcript":
        return None
    if signal.kind == "afterthought":
        return ask_in(signal.statement, "omission")
    return ask_in(signal.statement, "correction") if "?" in plain(signal.statement) else None


def has_a_subject(statement: str) -> bool:
    """Tells whether the statement names its subject, unlike "no, don't do that"."""
    return bool({*neutral_subjects(statement)} - _SAYS_NOTHING)


@lru_cache(maxsize=4096)  # counting preferences words each signal several times
def as_a_rule(statement: str) -> str:
    """Rewords the text as a general rule, without courtesies, file names, ids and times."""
    text = _COURTESY.sub("", " ".join(statement.split())) or statement
    for pattern, replacement in _PARTICULARS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE | re.ASCII)
    text = re.sub(r"(?i)^(?:we|you) should be using\b", "use", text).strip(" ,?？") or statement
    return text if is_unspaced(text) else sentence(upper_first(text))


def cluster_of(statement: str) -> Cluster:
    said = plain(as_a_rule(statement))
    return next((name for name, pattern in _CLUSTERS.items() if pattern.search(said)), "defaults")


def slug_of(text: str, words: int = 4) -> str:
    """Makes a slug of the text's first significant words."""
    if is_unspaced(text):
        found = re.findall(r"[a-z0-9]+|[\u30a0-\u30ff\u3400-\u9fff]{2,}", plain(text))
    else:
        found = [one for one in re.findall(r"[^\W_]+", plain(text)) if 1 in term_weights(one).values()]
        found = [
            one for one in found if neutral_subjects(one) and not negations(one) and stem(one) not in _SAYS_NOTHING
        ]
    return "_".join(list(dict.fromkeys(found))[:words])[:60] or "_".join(re.findall(r"\w+", plain(text))[:words])[:60]
