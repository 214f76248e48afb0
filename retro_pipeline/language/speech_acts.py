"""Tells by its form whether a sentence lays down a rule or gives an instruction. English and Japanese.

The patterns match text from `plain`.
"""

import re
import unicodedata

_SENTENCE = re.compile(r"(?:`[^`\n]*`|\b(?:e\.g|i\.e|vs)\.|[^.!?。！？\n`eiv]+|[`eiv]|[.!?](?=[^\s.!?]))++[.!?。！？]*")
_BULLET = re.compile(r"^\s*[-*•] ")
_LEAD = (
    r"^(?:(?:and|also|but|no|ok|okay|please|just|so|oh|btw|remember|note|wait|actually|hmm+|yeah|in general)\b[,:]? )*"
)
# In its plain form: "never seen this" and "always fails" report something.
_A_VERB = r"(?!(?:mind|seen|been|had|got|heard|saw|the|an?|when|\w+(?:[^su]s|[^e]ed|\w\wing))\b)\S"
_JAPANESE_REQUEST = (
    r"(?:[てで](?:ね|よ|ください|下さい|ほしい|欲しい|おいて)?|こと|お願い(?:します)?|禁止|で|に)[。!]?$"
)

# Alternatives that begin alike share their first test, which spares the rest at most places in a text.
_JAPANESE = r"(?=[^ -~])"

_FROM_NOW_ON = r"(?:from now on|going forward|as a rule|next time|in (?:the )?future)"
_NOT_A_SUBJECT = r"(?!(?:it|the|this|that|there|with|i|an?|they|things)\b)"
_STANDING = re.compile(
    rf"{_LEAD}(?:(?:(?:you|we) (?:should|must|need to) |let's )?(?:always|never|don't ever|do not ever) {_A_VERB}"
    r"|(?:we|i) (?:(?:always|never|generally|usually) (?:use|want|run|put|keep|commit|push)|don't use)\b"
    r"|(?:we|i) prefer (?!the\b|this|that|it\b|option|your)"
    rf"|{_FROM_NOW_ON},? (?!we (?:can|could|might)\b){_NOT_A_SUBJECT}{_A_VERB})"
    r"|\b(?:(?<=\w),? (?:from now on|going forward|as a rule)[.!]?$"
    r"|(?:(?:we|you) should|^use|please|make sure|prefer)\b"
    r".*\b(?:wherever|whenever|where|every time|each time) (?:possible|we can|you\b))"
    rf"|{_JAPANESE}(?:(?:いつも|いつでも|必ず|今後|これからは|次からは?|次回から|以後|以降は|常に|二度と|毎回"
    rf"|どんなときも|絶対に?|原則|例外なく|基本的に)(?:(?!ので|ありがと|すみません).)*{_JAPANESE_REQUEST}"
    r"|ルールに(?:して|しよう|します)|は禁止)"
)
# Then "always" is about the program that is asked for, or the thing at hand, and not the agent's way of working.
_SPECIFIES = re.compile(
    r"(?:機能|api|処理|画面|ボタン|関数|仕様)[をに](?:追加|実装|作|書|し)|ようにして|「.*」の|調べて|見て(?:もら|くだ|ほし)"
    r"|までに|[こそ]の(?!プロジェクト|リポ)|\b(?:in|for|from|on) (?:this|that) (?!repo|project|codebase)"
)
ONLY_NOW = re.compile(r"\b(?:this time|for now|just this once|here only|for this one)\b|今回|今だけ|今は|一旦|いったん")
_NEEDS_ITS_CONTEXT = re.compile(r"\b(?:do|did|doing) (?:it|that|this|so)\b")

_INSTRUCTS = re.compile(
    rf"{_LEAD}(?:use|prefer|keep|avoid|make sure|don't|do not|(?:write|answer|reply|respond) (?:\w+ ){{0,3}}in)\b"
    rf"|{_LEAD}\w+ (?:\w+ ){{1,4}}before (?:you |each |every )?(?:commit|push|finish)"
    rf"|{_JAPANESE}(?:を使って|を使用して|ないで|で書いて|で答えて|で返して|に統一して|前に.+して)(?:ください|下さい|ね)?[。!]?$"
)
_NO_INSTRUCTION = re.compile(r"\b(?:don't|do not) (?:know|see|understand|worry)|\bkeep (?:going|it up)\b")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("dont ", "don't ").split())


def sentences(text: str) -> list[str]:
    return [stripped for found in _SENTENCE.findall(text) if (stripped := _BULLET.sub("", found).strip())]


def stands_alone(sentence: str) -> bool:
    """Tells whether the sentence is whole, and neither a question nor a reference to something said before."""
    return not (plain(sentence).endswith(("?", "...")) or _NEEDS_ITS_CONTEXT.search(plain(sentence)))


def is_declaration(sentence: str) -> bool:
    """Tells whether the sentence lays down how to work from now on."""
    said = plain(sentence)
    return bool(_STANDING.search(said)) and stands_alone(sentence) and not _SPECIFIES.search(said)


def is_instruction(sentence: str) -> bool:
    """Tells whether the sentence says how to work, and not what to work on."""
    said = ONLY_NOW.sub("", plain(sentence)).lstrip(", ")
    return bool(_INSTRUCTS.search(said)) and stands_alone(sentence) and not _NO_INSTRUCTION.search(said)


def may_end_with_the_session(declaration: str) -> bool:
    """Tells whether it is one only by a "going forward" tacked on at its end, which can mean the rest of the chat."""
    without = re.sub(rf",? {_FROM_NOW_ON}[.!]?$", "", plain(declaration))
    return is_declaration(declaration) and not is_declaration(without)
