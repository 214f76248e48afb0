"""Splits a sentence's skeleton into clauses, each in one form: an imperative, perhaps after `never` or `always`."""

import re

from retro_pipeline.rules.derivation.terms import ANY_TERM, list_of

_TERMS = list_of(ANY_TERM)
_ASIDE = re.compile(r" ?\(([^()]*)\)")
_EXAMPLES = re.compile(rf"(?:(?:e\.g\.|i\.e\.|like|such as|via|with|run|in|under),? )?({_TERMS})(?:,? etc\.?)?")
_BOUNDARY = re.compile(
    r"; |(?<!not run)(?<!not use)(?<!never run)(?<!never use): |:$| ?[—–→] ?| --? | => "
    r"|(?:(?<=manually)|(?<=directly)|(?<=by hand)), (?=[a-z]+ [COPT]\d)"
    r"|,? (?:and |but |so )(?=(?:never|do not|don't|always)\b)"
    rf"|, (?=(?:do not|don't|always|use|instead(?! of)|it|they|this|we|which|as|so|even|no exceptions)\b"
    rf"|never (?!{ANY_TERM})|no (?={ANY_TERM})|prefer )"
    r"| (?=(?:because|since|so that|otherwise|or else|or ci|as (?:it|they|this)|in order to)\b)"
    r"| (?=to (?:avoid|ensure|prevent|keep|make sure|maintain)\b)"
    r"|,? (?=and (?:fix|resolve|address|ensure|make sure|confirm|verify that|verify they)\b)"
)
# Such an aim explains an order, but narrows a ban: "never amend to fix a hook".
_AIM = re.compile(r" (?=to (?:catch|verify|confirm|check|validate|fix|auto-?fix)\b)")
# What is to come of a run, where it stands between the run and its moment.
_AIM_OF_A_RUN = re.compile(
    r",? (?:to|and) (?:fix|resolve|address|ensure|make sure|confirm|verify|check|catch|validate|auto-?fix)"
    r"(?: (?!if\b|when\b)[a-zPT\d'/-]+){0,9}?(?=,? (?:before|prior to|after) )"
)
_EMPHASIS = re.compile(
    r"\b(?:please|ever|also|just|strictly|absolutely|simply|under any circumstances|at all times|at all costs|at all"
    r"|without being (?:asked|told)|no matter what|for any reason|anywhere|everywhere|locally|successfully"
    r"|cleanly|yourself|(?:either|too)$|in (?:particular|addition|short)"
    r"|(?:in|for|within|throughout|across) (?:this|the|our) (?:project|repo|repository|codebase|monorepo|workspace))\b"
)
_SUBJECT = r"(?:(?:you|we|agents?|claude|contributors|the agent|ai agents|this (?:project|repo|repository)) )?"
_NEVER = re.compile(
    rf"^{_SUBJECT}(?:(?:must|should|may|shall|do|does|can) ?(?:not|never|n't)|don't|dont|never|under no circumstances)"
    r"(?: |$)"
)
_ALWAYS = re.compile(
    rf"^{_SUBJECT}(?:(?:always|must|should|need to|have to|(?:make sure|be sure|remember|never forget) to"
    r"|(?:make sure|ensure) (?:that )?you(?:'ve| have)?) )+"
)
_PASSIVES = (
    (
        re.compile(r"(?:the use of |using )?(.+) (?:is|are) (?:forbidden|banned|prohibited|(?:not |dis)allowed)(.*)"),
        r"never use \1\2",
    ),
    (re.compile(r"(.+) (?:must|should|may) (?:not|never) be (?:used|run|called)(.*)"), r"never use \1\2"),
    (
        re.compile(
            r"(.+?) (?:(?:is|are) [\w-]*generated and )?(?:must|should|may) (?:not|never) be "
            r"(?:manually |hand-|directly )?(?:edited|modified|changed|touched)(.*)"
        ),
        r"never edit \1\2",
    ),
    (
        re.compile(r"(.+?) (?:must|should|may) (?:not|never) (use|contain|call|import(?: from)?) (.+)"),
        r"never \2 \3 in \1",
    ),
    (re.compile(r"(?:treat )?(.+) (?:is|are|as) (?:read-only|off[- ]limits)"), r"never edit \1"),
    (re.compile(r"(?:avoid|no) (?:using |use of |running |calling )?(.+?)(?: allowed)?"), r"never use \1"),
    (re.compile(r"(.+) (?:is|are) (?:required|mandatory) ((?:before|after) .+)"), r"always run \1 \2"),
    (
        re.compile(r"never use (?:manual(?:ly)? |direct )?(?:edit(?:ing|s to|s in)|modifying|touching) (.+)"),
        r"never edit \1",
    ),
    (re.compile(r"(?:we|this (?:project|repo|repository|monorepo)) (only )?uses? (.+)"), r"\1use \2"),
)
# A clause that opens so limits those after it.
_SETS_A_CONDITION = re.compile(
    r"(?:(?:only )?(?:if|when|whenever|while|during|for|in|inside|within|on|once|until|after)|optional(?:ly)?"
    r"|examples?|e\.g\.|bad|wrong|incorrect|exceptions?)\b"
)
_MAKES_AN_EXCEPTION = re.compile(
    r"^exceptions?\b|\b(?:unless|except|(?:an|one|only|sole|the|few|rare|these|two) exceptions?|exceptions? (?:is|are)"
    r"|other than|apart from|optional|you only need"
    r"|only (?:if|when|for|in|on)"
    r"|(?:is|are|'s) (?:fine|ok|okay|allowed|acceptable|permitted)|(?:if|when|where|as) (?:\w+ )?(?:possible|needed"
    r"|necessary|applicable|available|must)|without (?:\w+ ){0,2}(?:asking|approval|permission|confirmation)"
    r"|ask (?:\w+ ){0,2}first)\b|^(?:but|however|if (?!(?:it|they|any|anything|either|tests?) fails?))\b|例外"
    r"|除非|ただし"
)
# Whatever the agent does is in such a case, or the rule's own command says as much.
_ALWAYS_THE_CASE = re.compile(
    r"^(?:when|while) (?:you(?:'re| are)? )?(?:writ|edit|work|cod|mak|contribut|develop|generat|committ|us|creat)\w*"
    r"(?: (?:new |any )?(?:code|changes|git|commits|here))?(?:, |:|$)|^for (?:ai |coding )?"
    r"(?:agents|assistants|claude)\W*"
)


def clauses_of(skeleton: str) -> list[str]:
    text = _AIM_OF_A_RUN.sub("", _ASIDE.sub(_without_brackets, skeleton)).strip(" .!。")
    clauses = [_in_one_form(part.replace(": ", " ")) for part in _BOUNDARY.split(text)]
    return [part for one in clauses if one for part in ([one] if one.startswith("never") else _AIM.split(one))]


def sets_a_condition(clause: str) -> bool:
    return bool(_SETS_A_CONDITION.match(_ALWAYS_THE_CASE.sub("", _tidy(clause))))


def makes_an_exception(clause: str) -> bool:
    return bool(_MAKES_AN_EXCEPTION.search(clause))


def limits_only_itself(clause: str) -> bool:
    """Tells whether a clause has a matter of its own before its limit, and points back to nothing."""
    found = re.match(
        r"(?!use |only |but )((?:[a-z'-]+ ){3,})(?:only (?:if|when)|unless|(?:where|when|if) possible)", clause
    )
    return bool(found and not re.search(r"\b(?:it|them|they|this|that|these|those|so|such|one|rule)\b", found[1]))


def _without_brackets(aside: re.Match[str]) -> str:
    """Keeps of an aside what bears on the rule: examples, a contrast, a cure or a limit."""
    inner = aside[1].strip()
    if examples := _EXAMPLES.fullmatch(inner):
        return f" ({examples[1]})"
    if re.match(rf"(?:not|never|no|instead of|rather than) {ANY_TERM}", inner):
        return f", not {inner[inner.index(' ', inner.find(' of') + 1 or inner.find(' than') + 1) + 1 :]}"
    if makes_an_exception(inner) or _SETS_A_CONDITION.match(inner):
        return f" except {inner}"
    return f"; {inner};" if re.match(r"use |prefer |never |do not |don't ", inner) else ""


def _tidy(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", text).split()).replace(" ,", ",").strip(" ,;.!")


def _in_one_form(part: str) -> str:
    clause = _ALWAYS_THE_CASE.sub("", _tidy(part))
    clause = _ALWAYS.sub("always ", _NEVER.sub("never ", re.sub(r"^(?:and|so|then) ", "", clause))).strip()
    for passive, active in _PASSIVES:
        if found := passive.fullmatch(clause):
            clause = found.expand(active)
    return clause
