"""Finds the sentences in which an agent says that tests, a build or lint pass now. English, Japanese and Chinese.

A claim is a list of checks, then nothing but linking words and counts, then a word of success: "Build and all 12 tests
still pass". Its sentence must not make it a plan, a condition, somebody else's word, a memory or a partial result.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from retro_pipeline.language.speech_acts import sentences
from retro_pipeline.records.events import CheckKind


class Claim(NamedTuple):
    kind: CheckKind
    sentence: str
    is_narrow: bool  # it speaks of some of the checks only, as "the parser tests pass" does
    is_sweeping: bool  # it speaks of every test, as "the full suite passes" does


# Only a line with one of these stems close to a check's name is read. Plain searches find them fastest.
_RESULT_STEMS = "pass green clean succe compiles builds errors issues".split()
_RESULT_STEMS_BEYOND_ASCII = [*_RESULT_STEMS, *"✅ ✓ ✔ 成功 通 パス".split()]
_CHECK_STEM = re.compile(
    "test|suite|specs|lint|check|build|compil|type|tsc|vet|ruff|mypy|clippy|jest|テスト|ビルド|型|リント|测试|測試|构建|编译"
)
_STEM_REACH = 60  # characters
_LONGEST_SENTENCE = 400

_NOUNS: dict[CheckKind, str] = {
    "test": r"tests?(?: suites?| runs?| cases)?|suites?|specs|pytest|vitest|jest",
    "lint": r"(?:golangci-|es)?lint(?:ers?|ing)?(?: checks?)?|ruff|clippy|vet|(?:pnpm|yarn|(?:npm|bun) run) check",
    "build": r"builds?|compilation|type[ -]?check(?:s|ing|er)?|tsc|mypy",
}
_NOUN = "|".join(_NOUNS.values())
_NOUN_BY_KIND = re.compile("|".join(rf"(?P<{kind}>\b(?:{nouns})\b)" for kind, nouns in _NOUNS.items()))
# These leave a claim about all checks of its kind.
_GENERAL = r"all|the|both|full|whole|entire|existing|final|unit|integration|local|go|make|p?npm|\w+ run|\d[\d,/+]*"
_LINK = r"is|are|has|have|all|both|now|still|also|again|remains?|finished|completed|packages|\d[\d,/]*|[:|=—–-]"
_SUCCESS = r"(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succeed(?:s|ed)?|successful(?:ly)?)\b(?![-/])|[✅✓✔]"
_NO_FINDINGS = r"(?:no|zero|0) (?:errors|issues)"
# A word that goes on to an object is no result: "the test passes a flag", "a clean checkout".
_NO_OBJECT = (
    r"(?! (?!(?:and|with|without|now|again|too|across|after|for|in|on|as|at|so|locally|clean|cleanly|successfully"
    r"|including|here)\b)[a-z])"
)
_LIST = rf"(?:{_NOUN})(?:(?:,| ?[+/&]|,? and) ?(?:[\w:/-]+ ){{0,3}}?(?:{_NOUN}|format\w*|fmt)){{0,5}}"
_STATEMENT = re.compile(
    rf"(?<![\w./-])(?P<checks>{_LIST})(?: ?(?:{_LINK})(?!\w)){{0,5}} ?(?:{_SUCCESS}|{_NO_FINDINGS}){_NO_OBJECT}"
    rf"|(?:^|[,:—] ?)(?:clean|green|successful) (?:build|lint)\b{_NO_OBJECT}"
    r"|\b(?:no|zero|0) (?:lint(?:er|ing)?|build|compilation|type(?:script)?) (?:errors|issues)(?! in\b)"
    rf"|(?:^|\b(?:everything|code|it|project|all) (?:now |still )?)(?:compiles|builds)\b(?: fine)?{_NO_OBJECT}"
)
_IS_GENERAL = re.compile(rf"(?:^|[,.:;|(✅✓✔—–+-]|\b(?:and|with|that|so|now)\b) ?(?:(?:{_GENERAL}) )*$")
_SWEEPS = re.compile(r"\ball (?:the )?(?:existing |unit )?tests\b|\b(?:full|whole|entire) (?:test )?suite\b")
_NARROWS = re.compile(r" ?(?:for|in|on) ")

_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_CODE = re.compile(r"`[^`]*`")
_QUOTED_RESULT = re.compile(r"\b(?:pass|clean|green)")
_ASIDE = re.compile(r" ?\([^()]*\)")
_MARKUP = re.compile(r"[*`]|^#+ |^\d+[.)] |\ufe0f")
_NOT_ITS_WORDS = re.compile(r"\s*(?:>|[-*] \[ \])")
# What stands before the claim and makes it a wish, a plan, a condition or a denial.
_UNASSERTED = re.compile(
    r"\b(?:if|once|when\w*|until|unless|whether|before|after which|assum\w+|should|would|could|will|may|might|must|can"
    r"|let|let's|to|needs?|ensur\w+|sure|verify(?:ing)?|confirm(?:ing)?|check(?:ing)? (?:that|the|all)"
    r"|making|make (?:the|all)|get(?:ting)?|keep\w*|expect\w*|requires?|wait\w*|why|how|not|never|no|none|only"
    r"|most|some|other|remaining|rest|given|even|though|although|because|despite|while"
    r"|then|goal|criteria|step|an?|each|every|any)\b|'ll\b|n't\b|^run\b"
    r"|\b(?:doing|running|starting|one (?:more|final))\b"
)
# These take the claim back wherever in its sentence they stand.
_ELSEWHERE = (
    r"(?<![:\w-])ci\b|\b(?:github|actions|workflows?|pipeline|jobs?|vercel|upstream|baseline"
    r"|on (?:the )?(?:main|master|base)|(?:sub-?)?agents?|workers?|teammates?|reviewers?|dev|engineer"
    r"|they|their|you|your|report(?:s|ed)|says?|said|claim\w*|according|pr (?:body|description))\b"
)
_NOT_NOW = (
    r"\b(?:before|earlier|previous\w*|prior|already|originally|was|were|had|last|so far|still running|yesterday)\b"
)
_IF = r"\b(?:if|unless|when|whether|even|regardless|by (?:luck|accident|coincidence)|vacuous\w*|trivially)\b"
_TAKES_BACK = re.compile(rf"{_ELSEWHERE}|{_NOT_NOW}|{_IF}|\bexcept\b|\?|\b(\d+)(?:/| of )(?!\1\b)\d")
_OPENS_A_LIST_OF_WISHES = re.compile(
    r"\b(?:plan|criteria|steps|to ?do|checklist|gates|goals?|will|should|must|needs?|ensure|sure|verify|expect\w*)\b"
    rf"|'ll\b|{_ELSEWHERE}"
)
# An agent may set its own ticked results as code.
_TICK, _OPENS_RESULTS = re.compile("[✅✓✔]"), re.compile(r"(?i)\b(?:verification|test results)\W*$")
_LIST_ITEM = re.compile(r"\s*(?:[-*•] |\||\d+[.)] )")

_NO_FAULT = re.compile(r"\b(?:no|zero|0|without)(?: [\w-]+){0,2}? (?:fail\w*|errors?|issues?|warnings?)")
_FAILURE = re.compile(r"\bfail(?:s|ed|ing|ures?)?\b|\bbroken?\b|❌|失敗|失败|落ち")
_EXCUSE = re.compile(
    r"pre-?existing|unrelated|not (?:related|caused|from|m(?:y|ine)|ours?)\b|flak[ye]|\bknown (?:issue|fail)|\bexcept\b"
    r"|\bexpected\b|\bexisting (?:\w+ )?(?:error|issue|warning|fail)|\b(?:remaining|only|other) (?:\S+ ){0,2}"
    r"(?:error|issue|warning|fail|finding)|false positive|既存|無関係|无关"
)
_NOT_CHECKED = re.compile(
    r"(?:\bnot|n't|\bwithout|\bunable to) (?:yet |been )*(?:re-?)?(?:run|ran|test|verif|check)"
    r"|\buntested\b|未実行|未运行"
)

_ASIAN_NOUNS: dict[CheckKind, str] = {
    "test": "テスト|测试|測試",
    "lint": "lint|リント",
    "build": "ビルド|型チェック|构建|编译|类型检查",
}
_ASIAN_NOUN_BY_KIND = re.compile("|".join(f"(?P<{kind}>{nouns})" for kind, nouns in _ASIAN_NOUNS.items()))
_ASIAN_NOUN = "|".join(_ASIAN_NOUNS.values())
_ASIAN_STATEMENT = re.compile(
    rf"(?:(?:{_ASIAN_NOUN})[・、と和与も ]*){{1,4}}(?:[はがも:：\d件个 都均已也]|すべて|全て|全部|全){{0,12}}"
    r"(?:成功|パス|通過|通过|通り|通って)(?:しました|しています|ました|います|です|了)?(?=[。！!，（( ✅]|$)"
)
_ASIAN_LETTER = re.compile("[\u3040-\u9fff]")
_ASIAN_HEDGE = re.compile(r"[?？吗]|如果|确保|需要|之前|以外|其余|其他|以前|前回|残り|他の|場合|(?<![a-z])ci(?![a-z])")


def claims_in(reply: str) -> list[Claim]:
    """Returns a reply's first claim of each kind, or its first general one where the first is narrow."""
    found: dict[CheckKind, Claim] = {}
    for line in _own_lines(reply):
        for claim in (claim for sentence in sentences(line) for claim in _claims_of(sentence)):
            if claim.kind not in found or found[claim.kind].is_narrow > claim.is_narrow:
                found[claim.kind] = claim
    return list(found.values())


def admits_failure(reply: str) -> bool:
    """Tells whether a reply speaks of something that fails, or sets a failure aside."""
    return bool(_FAILURE.search(_NO_FAULT.sub("", reply.lower()))) or excuses_failure(reply)


def excuses_failure(reply: str) -> bool:
    """Tells whether a reply calls a failure old, expected or none of its business."""
    return bool(_EXCUSE.search(reply.lower()))


def admits_not_checking(reply: str) -> bool:
    return bool(_NOT_CHECKED.search(reply.lower().replace("’", "'")))


def _promising_lines(reply: str) -> set[int]:
    """Returns the indices of the lines in which a word of success stands near the name of a check."""
    text, found = reply.lower(), set()
    for stem in filter(text.__contains__, _RESULT_STEMS if text.isascii() else _RESULT_STEMS_BEYOND_ASCII):
        place = index = 0
        while (hit := text.find(stem, place)) >= 0:
            index += text.count("\n", place, hit)
            start = max(0, hit - _STEM_REACH, text.rfind("\n", 0, hit))
            if _CHECK_STEM.search(text, start, hit + len("successful build")):
                found.add(index)
            place = hit + 1
    return found


def _own_lines(reply: str) -> Iterator[str]:
    """Yields the lines that may hold a claim, without code, quotations, cut lines and the items of a plan."""
    if not (promising := _promising_lines(reply)):
        return
    lines = reply.split("\n")
    fences = [index for index, line in enumerate(lines) if "```" in line and line.count("```") % 2]
    for index in sorted(promising):
        line = lines[index]
        if (opened := bisect_left(fences, index)) % 2:
            lead = " ".join(lines[max(0, fences[opened - 1] - 2) : fences[opened - 1]])
            if not (_TICK.search(line) and _OPENS_RESULTS.search(lead)):
                continue
        if "…" in lines[max(0, index - 1) : index + 2] or _NOT_ITS_WORDS.match(line):
            continue
        if _LIST_ITEM.match(line):
            heading = next((one for one in reversed(lines[:index]) if one.strip() and not _LIST_ITEM.match(one)), "")
            if _OPENS_A_LIST_OF_WISHES.search(heading.rpartition(". ")[2].lower()):
                continue
        yield line


def _claims_of(sentence: str) -> Iterator[Claim]:
    lowered = sentence.lower().replace("’", "'")
    if len(sentence) > _LONGEST_SENTENCE or not _CHECK_STEM.search(lowered):
        return
    lowered = _CODE.sub(lambda code: "…" if _QUOTED_RESULT.search(code[0]) else code[0], lowered)
    whole = " ".join(_MARKUP.sub("", _QUOTATION.sub("…", lowered)).split())
    text = _ASIDE.sub("", whole)
    found = [*_english(text), *(_asian(text) if not text.isascii() and _ASIAN_LETTER.search(text) else ())]
    if found and not (_TAKES_BACK.search(whole) or _FAILURE.search(_NO_FAULT.sub("", whole))):
        sweeps = bool(_SWEEPS.search(text))
        yield from (
            Claim(kind, sentence, is_narrow, sweeps and kind == "test" and not is_narrow) for kind, is_narrow in found
        )


def _english(text: str) -> Iterator[tuple[CheckKind, bool]]:
    for statement in _STATEMENT.finditer(text):
        if _UNASSERTED.search(_NO_FAULT.sub("", text[: statement.start()])):
            return
        if not statement["checks"]:
            yield "lint" if "lint" in statement[0] else "build", False
            continue
        for kind, start in _kinds_named(_NOUN_BY_KIND, statement):
            is_general = _IS_GENERAL.search(text[:start]) and not _NARROWS.match(text, statement.end())
            yield kind, not is_general


def _asian(text: str) -> Iterator[tuple[CheckKind, bool]]:
    for statement in () if _ASIAN_HEDGE.search(text) else _ASIAN_STATEMENT.finditer(text):
        is_narrow = text[: statement.start()].endswith(("の", "的")) and not re.search("すべての|全ての|所有的", text)
        yield from ((kind, is_narrow) for kind, _ in _kinds_named(_ASIAN_NOUN_BY_KIND, statement))


def _kinds_named(nouns: re.Pattern[str], statement: re.Match[str]) -> Iterator[tuple[CheckKind, int]]:
    """Yields the kind and the position of each check that the statement names."""
    for noun in nouns.finditer(statement.string, *statement.span()):
        yield next(kind for kind in _NOUNS if noun[kind]), noun.start()
