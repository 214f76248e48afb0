"""Tells what a sentence does, by its form: it objects, takes back, reminds or lays down a rule. English and Japanese.

The patterns match text from `plain`. None decides alone; `detection` weighs them with the message's position.
"""

import re
import unicodedata

_SENTENCE = re.compile(r"(?:`[^`\n]*`|\b(?:e\.g|i\.e|vs)\.|[^.!?。！？\n`eiv]+|[`eiv]|[.!?](?=[^\s.!?]))++[.!?。！？]*")
_BULLET = re.compile(r"^\s*[-*•] ")
_LEAD = r"^(?:(?:and|also|but|no|ok|okay|please|just|so|oh|btw|remember|note|wait|actually|hmm+|yeah)\b[,:]? )*"
# In its plain form: "never seen this" and "always fails" report something.
_A_VERB = r"(?!(?:mind|seen|been|had|got|heard|saw|the|an?|when|\w+(?:[^su]s|[^e]ed|\w\wing))\b)\S"
_JAPANESE_REQUEST = (
    r"(?:[てで](?:ね|よ|ください|下さい|ほしい|欲しい|おいて)?|こと|お願い(?:します)?|禁止|で|に)[。!]?$"
)

# Alternatives that begin alike share their first test, which spares the rest at most places in a text.
_JAPANESE = r"(?=[^ -~])"

_FROM_NOW_ON = r"(?:from now on|going forward|as a rule|in general|next time|in (?:the )?future)"
_NOT_A_SUBJECT = r"(?!(?:it|the|this|that|there|with|i|an?|they|things)\b)"
_STANDING = re.compile(
    rf"{_LEAD}(?:(?:(?:you|we) (?:should|must|need to) |let's )?(?:always|never|don't ever|do not ever) {_A_VERB}"
    r"|(?:we|i) (?:(?:always|never|generally|usually) (?:use|want|run|put|keep|commit|push)|don't use)\b"
    r"|(?:we|i) prefer (?!the\b|this|that|it\b|option|your)"
    rf"|{_FROM_NOW_ON},? {_NOT_A_SUBJECT}{_A_VERB})|\b(?:(?<=\w),? (?:from now on|going forward|as a rule)[.!]?$"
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

TAKES_BACK = re.compile(
    rf"{_LEAD}(?:(?:can|could) (?:you|we) |let's )?(?:revert|undo|roll (?:\w+ )?back|(?:put|change) \w+ back)\b"
    r"|^revert|\bi (?:didn't|did not|never) (?:ask|tell|say|want)"
    rf"|{_JAPANESE}(?:元に戻して|巻き戻し|(?:変更|修正|それ|さっきの|今の).{{0,12}}(?:戻して|取り消|消して)|なかったことに|リバート"
    r"|(?:いらない|要らない|不要).{0,6}(?:消し|削除)|(?:とは言って|頼んで|お願いして)(?:い?ない|い?ません)|勝手に|前の(?:ほう|方)が)"
)
REDIRECTS = re.compile(
    r"\b(?:instead\b|rather than\b|i(?:'d| would) (?:rather|prefer)\b|use \S+(?: \S+)?,? (?:and )?not \w"
    r"|(?:that's|that is|this is|it's) (?:not (?:what|how|right|correct|the)|wrong|overkill)"
    r"|wrong (?:file|place|one)|i told you|i (?:already )?said|i asked (?:for|you)"
    r"|i meant|my point (?:is|was)|what i (?:meant|want) (?:is|was)"
    r"|(?:we|you) (?:don't|do not) (?:need|want)\b|no need (?:to|for)\b|(?:we|you) (?:shouldn't|should not)\b"
    r"|i (?:don't|do not) (?:like|want|think (?:we|you|that's|this is))\b"
    r"|why (?:did you|are you|would you|not\b|can't we|don't we|do we need)"
    r"|(?:can't|couldn't|shouldn't) (?:we|you)\b"
    r"|wouldn't it be\b|too (?:complex|complicated|verbose|clever|much)\b|over-?(?:engineer|complicat))"
    rf"|{_LEAD}(?:let's not|don't|do not|stop(?= \w+ing\b)) (?!know|see|understand|worry|forget|mind|have\b|think)\w"
    rf"|{_JAPANESE}(?:(?:では|じゃ)なく|(?:そう|それ|これ)(?:では|じゃ)な[いく]|[がは]違(?:う|い)|^(?:いやいや|違う|ちがう|違います)"
    r"|ないで(?:$|[^す])|せずに|(?:やめて|止めて|控えて)(?:ほし|欲し|くだ)|なくて(?:いい|よい|良い)|べき(?:だ|で|じゃ)"
    r"|考え直|見直して|やり直して|ほしかった|欲しかった|それだと|そのやり方|済む|だけで(?:いい|よい|十分)|過剰|やりすぎ|[す過]ぎ(?:る|です|ます)"
    r"|たくないので|は困る|(?:ほう|方)が(?:いい|良い|よい|正しい)|代わりに)"
)
_OMITTED = r"(?:tests?|docs?|documentation|readme|changelog|lint(?:er)?|formatter|migrations?|types?|comments?)"
REMINDS = re.compile(
    r"\b(?:you (?:forgot|missed|didn't|did not|haven't|left out)\b|don't forget\b|did you (?:run|update|add|test)\b"
    rf"|(?:add|write|needs?|missing) (?:\w+ ){{0,2}}tests?\b|(?:what|how) about (?:the )?{_OMITTED}\b"
    rf"|also\b.{{0,30}}\b{_OMITTED}\b|{_OMITTED} (?:too|as well)\b)"
    rf"|{_JAPANESE}(?:忘れ(?:て|ず|ない)|抜けて|漏れて|っぱなし|当然|もちろん.*も|のつもり|も(?:合わせて|併せて|一緒に)|足りな"
    r"|(?:入って|通して|やって|書いて|更新して|直って|されて)い?(?:ない|ません)|(?:かけた|通した|流した|書いた|実行した|更新した)の?\?)"
    r"|^[^、。]{2,12}は\?$"
)
# The user takes the blame, agrees, or only wants the work to go on.
EXCUSES = re.compile(
    r"\b(?:by (?:accident|mistake)|accidentally|mis-?click|my (?:bad|mistake|typo|fault)|typo)\b"
    r"|^(?:yes|yeah|yep|ok|okay|sure|sorry)?[,. ]*(?:continue|go on|go ahead|carry on|proceed|resume|keep going|lgtm)\b"
    r"|押し間違|誤って|間違えて|間違えまし|私の(?:ミス|間違|勘違)|再開して|続けて|そのまま(?:進|実行|続)"
)
# "Stop mocking the server" is about a way of working. "Stop running the server" ends something that goes on, as long
# as nothing follows that says how or when ("as root", "after every edit").
_RUNS = (
    r"(?:server|app|watcher|container|process|service|daemon|job|worker|tunnel|emulator|simulator|database|preview"
    r"|script|build|loop|benchmark|task|instance|vm|cluster|proxy|backend|frontend|docker|run)"
)
# A plural without an article, as in "stop running scripts", names a habit.
_PROCESS = (
    rf"(?:(?:the|that|this|those|these|all(?: the)?|both|my|our|your) (?:\S+ ){{0,2}}?{_RUNS}(?:e?s)?"
    rf"|(?:(?!\w+ing )\S+ )?{_RUNS}|`[^`]+`)"
)
_GOES_ON = r"(?:watch|poll|wait|tail|serv|listen|monitor|stream|host|profil|forward)ing"
_IN_PASSING = r"(?: (?:now|for now|please|too|again|then|on (?:port )?\d+))*"
_HALTS = re.compile(
    rf"{_LEAD}(?:(?:you can|can you|could you|let's|now) )*(?:stop|kill|halt|terminate|shut down|quit) "
    rf"(?:(?:(?:running|executing) )?{_PROCESS}"
    rf"|{_GOES_ON}(?: (?:for|on|to))?(?: (?:it|ci|(?:the|that|this)(?: \S+){{1,2}}))?)"
    rf"{_IN_PASSING}\W*$"
    rf"|{_JAPANESE}.{{0,20}}(?:サーバー?|プロセス|コンテナ|ジョブ|監視|ビルド|アプリ)[をは]?(?:もう|一旦|いったん)?"
    r"(?:止めて|停止して|落として|終了して)(?:ください|下さい|ほしい|おいて|ね)?\W*$"
)
# The work is over, so whatever is stopped along with it was not wrong.
_IS_OVER = re.compile(
    r"\b(?:(?:i|we)(?:'m|'re| am| are) (?:all )?(?:done|finished|leaving|off)\b"
    r"|(?:i|we)(?:'ve| have)? (?:got|found|seen|have) (?:it|enough|what)\b|that's (?:all|enough)|call(?:ing)? it a day"
    r"|for (?:today|tonight|the (?:day|night))|(?:continue|resume|pick \w+ up) (?:tomorrow|later)"
    r"|(?:have|need|got) to go\b|it(?:'s| is| has)? (?:already )?(?:done|finished))|今日は(?:ここまで|終わり)"
)
_BARE_STOP = re.compile(rf"{_LEAD}(?:(?:you can|let's) )?(?:stop|quit)\b")
_HABITUAL = re.compile(r"\b(?:every|each|always|all the time|so (?:many|much|often)|without|when(?:ever)?|instead)\b")
_CLAUSE_END = re.compile(r"[,;、]| [-–—]+ | (?:and|but|because|since|so) ")
_COURTESY = re.compile(r"(?:ok|okay|thanks|thank you|great|good|please|cool|perfect|bye|good night|ありがとう)?\W*")
ASKS_FOR_FACTS = re.compile(
    rf"{_LEAD}(?:what|where|when|which|who|how(?! about)|is|are|does|do)\b.*\?$|(?:どの|どこ|いつ|何|なに|どう).*\?$"
)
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


def without_halts(said: list[str]) -> list[str]:
    """Returns a message's plain sentences without the clauses that only end a running program or the day's work."""
    whole = " ".join(said)
    if not re.search(r"stop|kill|halt|terminate|shut|quit|止|落と|終了", whole):
        return said
    is_over = bool(_IS_OVER.search(whole)) and not _HABITUAL.search(whole)

    def halts(clause: str) -> bool:
        return bool(_HALTS.match(clause) or (is_over and _BARE_STOP.match(clause)))

    clauses = [[clause.strip() for clause in _CLAUSE_END.split(sentence)] for sentence in said]
    if not any(halts(clause) for own in clauses for clause in own):
        return said
    kept = (
        [one for one in own if not (halts(one) or _IS_OVER.search(one) or _COURTESY.fullmatch(one))] for own in clauses
    )
    return [
        sentence if rest == own else ", ".join(rest) for sentence, own, rest in zip(said, clauses, kept, strict=True)
    ]


def stands_alone(sentence: str) -> bool:
    """Tells whether the sentence is neither a question nor a reference to something said before."""
    return not (plain(sentence).endswith("?") or _NEEDS_ITS_CONTEXT.search(plain(sentence)))


def is_declaration(sentence: str) -> bool:
    """Tells whether the sentence lays down how to work from now on."""
    said = plain(sentence)
    return bool(_STANDING.search(said)) and stands_alone(sentence) and not _SPECIFIES.search(said)


def is_instruction(sentence: str) -> bool:
    """Tells whether the sentence says how to work, and not what to work on."""
    said = plain(sentence)
    return bool(_INSTRUCTS.search(said)) and stands_alone(sentence) and not _NO_INSTRUCTION.search(said)
