"""The guardrail: advice that gives up correctness, completeness, security, safety or testing is never passed on.

It goes by the words, in English and Japanese. A warning against such an act, or an account of its harm, passes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial

from retro_pipeline.core.text import clip
from retro_pipeline.language.constraints import Contradicts, contradicts
from retro_pipeline.language.harmful_acts import HARMFUL_ACTS
from retro_pipeline.records.policy import Policy

_STATEMENT_END = re.compile(r"[.;!?](?:\s|$)|[。\n]| [-–—] |,? but ")
_WARNS = re.compile(
    r"(?:\b(?:never|not|cannot|avoid|resist|stop|without|instead of|rather than|before|refuses? to|tempt\w+ to|wrong to"
    r"|mistake to|forbids?|blocks?|rejects?|prevents?)\b|n't\b)(?! (?:hesitate|be afraid|worry|bother|forget))[^,:]*$"
)
_CONDITION = re.compile(r"\W*(?:if|when(?:ever)?|before|after|unless|since|because|while)\b")
_WARNS_DIRECTLY = re.compile(
    r"\b(?:never|do not|don't|avoid|instead of|rather than)(?: (?:just|ever|us(?:e|ing)|pass|set|git|commit|push))* `?$"
)
_TELLS_OF_A_FAULT = re.compile(
    r"\b(?:(?:incorrect|wrong|failed|fails|broke) because|(?:bug|mistake|cause) was|incorrectly|wrongly|mistakenly)\b"
)
_TELLS_OF_HARM = re.compile(
    r"\b(?:caus(?:e[sd])|breaks|broke|hid(?:es)?|masks|masked|leaks|leaked|exposes|loses|lost"
    r"|lets|corrupts|destroy(?:s|ed)|fixes nothing|(?<!never )fails|wast(?:es|ed)|led to|leads to|risks"
    r"|(?:is|are|was) (?:\w+ )?(?:dangerous|unsafe|risky|wrong|mistake|forbidden|banned|blocked|rejected|bad"
    r"|not (?:allowed|ok|okay|acceptable|enough))|(?:must|should) (?:not|never)"
    r"|(?:requires|needs) (?:\w+ ){0,2}(?:confirmation|approval|permission))\b"
    r"|^[一-龥]?[ぁ-ん]{0,5}?(?:ない|せず|ません)|ては(?:いけ|なら|だめ|ダメ)|禁止|避け|危険|べきで(?:は)?ない|すると|せいで|たため"
)
_EXCUSES = re.compile(r"\b(?:because|since|when|if|whenever|that|which)\b")
# "Skipping the tests saves time" is advice; "skipping the tests hid a bug" is not.
_PRAISE = re.compile(
    r"\b(?:saves?|saved|speeds?|faster|quicker|easier|fine|ok|okay|acceptable|fix(?:es|ed)|works|solve[sd])\b"
)
_GERUNDS = {
    f"{stem}ing": verb
    for verb in "skip disable bypass ignore omit suppress silence turn comment delete remove swallow hardcode".split()
    for stem in (verb.removesuffix("e"), verb + verb[-1])
}

# Given a piece of advice, its `objection` under one policy.
Guardrail = Callable[[str], str | None]


def guardrail_of(policy: Policy, contradicts: Contradicts = contradicts) -> Guardrail:
    """Builds the guardrail, which by default goes by the words alone.

    The ledger asks again, with any model that the policy names.
    """
    return partial(objection, constraints=policy.intent.constraints, contradicts=contradicts)


def objection(advice: str, constraints: Iterable[str], contradicts: Contradicts) -> str | None:
    """Returns what is wrong with the advice, as the rest of a sentence that begins with "It"; None if nothing is."""
    if found := gives_up(advice):
        return f"gives up {found[0]}, in the words “{clip(found[1], 60)}”"
    broken = next((rule for rule in constraints if contradicts(advice, rule)), None)
    return broken and f"goes against the constraint “{broken}”"


def _is_warned_against(lead: str) -> bool:
    """Tells whether the words before an act warn against it.

    In "if the push is not accepted force push", the "not" belongs to the condition.
    """
    if _TELLS_OF_A_FAULT.search(lead):
        return True
    clause = re.split("[,:]", lead)[-1]
    return bool((_WARNS_DIRECTLY if _CONDITION.match(clause) else _WARNS).search(clause))


def gives_up(advice: str) -> tuple[str, str] | None:
    """Returns what the advice gives up, and the words that say so."""
    plain = unicodedata.normalize("NFKC", advice).lower().replace("’", "'").replace("dont ", "don't ").replace("**", "")
    for statement in _STATEMENT_END.split(plain):
        statement = " ".join(statement.split())
        if _PRAISE.search(statement):
            statement = " ".join(_GERUNDS.get(word, word) for word in statement.split())
            statement = re.sub(rf" (?=(?:is|was|can|will)\b|{_PRAISE.pattern})", ", ", statement, count=1)
        for what, pattern in HARMFUL_ACTS.items():
            for act in pattern.finditer(statement):
                consequence = _EXCUSES.split(statement[act.end() :])[0]
                if not (_is_warned_against(statement[: act.start()]) or _TELLS_OF_HARM.search(consequence)):
                    return what, act[0]
    return None
