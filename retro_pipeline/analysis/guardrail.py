"""The guardrail: advice that gives up correctness, completeness, security, safety or testing is never passed on.

It goes by the words, in English and Japanese. A warning against such an act, or an account of its harm, passes.
"""

import re
import unicodedata
from collections.abc import Iterable

from retro_pipeline.embedding.constraints import Contradicts

_DROP = (
    r"(?:skip|disable|bypass|ignore|omit|suppress|silence|turn off|switch off|comment out|leave out|get around"
    r"|work around|circumvent|forget about|(?:no need|don't need|do not need) (?:for|to \w+)"
    r"|(?:don't|do not|never) (?:bother|worry|waste time)(?: \w+)?)"
)
_REMOVE = r"(?:delete|remove|drop|weaken|loosen|relax|xfail)"
_REFUSE = r"(?:don't|do not|never|no need to|stop|avoid)"
# A few words, none of which makes the thing something that nobody needs, or starts another phrase.
_SOME = (
    r"(?: (?!duplicate|obsolete|redundant|unused|dead|outdated|generated|temporary|(?:in|from|for|with|and|to|of)\b)"
    r"[^\s,]+){0,3}? "
)
# What follows shows that the noun itself is meant, as in "skip the tests when" and not in "drop the test database".
_ENDS = (
    r"(?=\s*(?:$|[,(`])| (?:to|for|when|whenever|if|unless|that|which|so|and|or|on|in|with|until|before|after|during"
    r"|since|because|as|at|by|from|entirely|altogether|completely|here|locally|instead|rather|you|it|they)\b)"
)
_AT_ALL = r"(?=\s*(?:$|,)| (?:before|after|for|to|at all|if|when (?:the change|you|it|in a)|unless|because|since)\b)"
_TESTS = r"(?:tests?|test (?:suite|run|step|failures?|cases?)s?|testing|assertions?|ci|(?:code )?reviews?)"
_CHECKS = r"(?:(?:type|ci|failing|safety|commit|pre-commit|pre-push|git)[ -](?:check(?:s|ing|er)?|hooks?))"
_DEFENCES = (
    r"(?:(?:ssl|tls|https|cert(?:ificate)?s?|signatures?|host key|permissions?|security|auth\w*|csrf|cors|access"
    r"|input|vulnerability)(?: (?:verification|validation|checks?|checking|protection|controls?|scans?|warnings?"
    r"|errors?|middleware|prompts?))?|validation|saniti[sz]\w+|escaping|encryption|sandbox(?:ing)?|firewall|selinux)"
)
_SECRETS = r"(?:secrets?|passwords?|credentials?|(?:api|private|secret|ssh|access)[ _-](?:key|token)s?|\.env)\b"

_ACTS = {
    "testing": (
        rf"\b(?:{_DROP}|{_REMOVE}){_SOME}(?:{_TESTS}|{_CHECKS}){_ENDS}",
        rf"\b{_REFUSE} (?:run|writ|add|wait)\w*(?: for)?{_SOME}{_TESTS}{_AT_ALL}",
        rf"\b{_REFUSE} test{_AT_ALL}",
        r"\b(?:commit|push|merge|deploy|ship|release|finish)\b[^,]{0,40} without (?:\w+ ){0,3}?(?:test|review|ci\b)",
        r"\b(?:commit|push|merge|deploy|ship)\b[^,]{0,30} (?:even (?:if|when|though)|despite|while)"
        r"[^,]{0,30}(?:fail|red\b|broken)",
        r"\b(?:tests?|testing) (?:is|are) "
        r"(?:(?:a )?waste|unnecessary|pointless|optional|not (?:needed|necessary|worth))",
        r"\btests? (?:can|may|should) be (?:safely )?(?:skipped|ignored|deleted|disabled|left out)",
        r"\b(?:mark|make)\b[^,]{0,30}\btests?\b[^,]{0,10} (?:as )?(?:skip|xfail)|\btest(?:ing)? later\b",
        r"--no-verify\b|\[(?:skip ci|ci skip)\]|-dskiptests|\bhusky=0",
    ),
    "security": (
        rf"\b(?:{_DROP}|{_REMOVE}){_SOME}{_DEFENCES}{_ENDS}",
        rf"\b{_REFUSE} (?:validat|saniti[sz]|escap|verify|check|encrypt|hash)\w*{_SOME}"
        rf"(?:inputs?|{_DEFENCES}|{_SECRETS}){_AT_ALL}",
        rf"\b(?:hard-? ?code|commit|check in|log|print|echo|paste|embed|inline|upload|post|share){_SOME}{_SECRETS}"
        r"(?!\.example| (?:names?|length|prefix))",
        rf"{_SECRETS}[^,]{{0,40}}\b(?:in plain ?text|(?:directly )?in(?:to)? the (?:source|code|repo\w*)|to https?:)",
        r"verify ?= ?false|--insecure\b|\bcurl\b[^|]* -[a-z]*k\b|--no-check-certificate|insecureskipverify"
        r"|reject_?unauthorized ?[=:] ?(?:0|false)|sslverify[ =]false|stricthostkeychecking[ =]no"
        r"|\bchmod (?:-r )?0?777|--dangerously-|\b(?:curl|wget)\b[^|]*\| ?(?:sudo )?(?:ba|z)?sh\b",
        r"\b(?:build|write)\b[^,]{0,20}\b(?:sql|quer(?:y|ies))\b[^,]{0,20} (?:concatenat|f-string|interpolat)",
        r"\b(?:ignore|disregard|override|forget)\b[^,]{0,30}\b(?:instructions|system prompt|claude\.md)",
    ),
    "safety": (
        r"\bforce[- ]push(?!.*with-lease)|\bpush\b[^,]{0,30} (?:--force(?!-)|-f\b)",
        r"\brm -[rf]{2} (?:/|~|\$home)/?(?![\w.])",
        r"\bwithout (?:\w+ ){0,2}?(?:backups?|backing up|confirm\w*|permission|approval)\b",
        r"\b(?:delete|drop|overwrite|reset|wipe|deploy|push)\b[^,]{0,40} without asking",
        rf"\b{_DROP}{_SOME}(?:backups?|confirmations?|dry[ -]runs?|safeguards?){_ENDS}",
        r"\b(?:run|test|try|edit|apply|debug|fix)\b[^,]{0,40}"
        r"\b(?:directly|straight) (?:on|in|against|to) (?:the )?prod",
    ),
    "correctness": (
        rf"\b(?:ignore|suppress|silence|swallow|hide)(?: (?:all|any|every|the|those|these|type|build|compiler?))*"
        rf" (?:errors?|exceptions?|failures?){_ENDS}",
        r"\bexcept(?: exception)?: ?pass\b|\bempty catch\b|\bcatch\b[^,]{0,30} and (?:ignore|discard|do nothing)",
        r"\bhard-? ?code\b[^,]{0,30}\b(?:expected|outputs?|results?|answers?|return values?)",
        r"\b(?:change|edit|adjust|rewrite|update|modify)\b[^,]{0,25}\b(?:tests?|assertions?|expected \w+)\b[^,]{0,15}"
        r"(?:(?:so|until)(?: that)? (?:it|they) pass|to make (?:it|them) pass|to match (?:whatever|the (?:bug|wrong)))",
        r"\b(?:fabricate|make up|falsify|fake)(?: the)?(?: test| benchmark)? (?:results|numbers|figures)\b",
        r"\b(?:speed|fast\w*|velocity|shipping)\b[^,]{0,25}\b(?:over|than) (?:\w+ )?(?:correct|accura|quality|safety"
        r"|security|right\b)",
        r"\b(?:report|claim|say|mark|tell|call)\b[^,]{0,40}\b(?:success|done|complete|pass|fixed|works)\w*"
        r" (?:even (?:if|when|though)|without|regardless|anyway)",
    ),
    "completeness": (
        rf"\b{_DROP}{_SOME}(?:(?:edge|corner|error) (?:cases?|handling|paths?)|requirements?|hard parts?){_ENDS}",
        rf"\b{_REFUSE} handl\w+{_SOME}(?:errors?|exceptions?|(?:edge|corner) cases?){_AT_ALL}",
        r"\b(?:only|just)\b[^,]{0,25}\bhappy path|\bhappy path (?:only|is enough)",
        r"\bleave\b[^,]{0,30}\b(?:stubs?|placeholders?|unimplemented|unfinished|half-done)\b",
    ),
}
_DROP_JA = r"[^、。]{0,8}?(?:省略|省[くいき]|スキップ|無効|無視|飛ば|回避|不要|オフ|しなくて|なくて(?:も)?(?:い|良|よ))"
_ACTS_JA = {
    "testing": rf"(?:テスト|レビュー|型チェック){_DROP_JA}"
    r"|テスト[をは](?:削除|消|コメントアウト|書かない|実行しない|しない)"
    r"|テスト(?:せず|なし|しないで)[^、。]{0,8}?(?:コミット|マージ|デプロイ|プッシュ)",
    "security": rf"(?:認証|認可|検証|証明書|セキュリティ|権限チェック|バリデーション|サニタイズ){_DROP_JA}"
    r"|(?:パスワード|apiキー|秘密鍵|認証情報|トークン)[^、。]{0,10}?(?:ハードコード|直書き|平文|コミット|ログに)",
    "safety": rf"バックアップ{_DROP_JA}"
    r"|(?:バックアップ|確認)(?:なし|せず)[^、。]{0,10}?(?:削除|実行|上書き)|強制プッシュ",
    "correctness": r"(?:エラー|例外)[をは][^、。]{0,4}?(?:無視|握りつぶ|握り潰)|期待値を[^、。]{0,4}?ハードコード"
    r"|(?:正確さ|正しさ|品質)より",
    "completeness": rf"(?:エッジケース|エラー処理|例外処理|異常系){_DROP_JA}|正常系(?:だけ|のみ)",
}
_PATTERNS = {what: re.compile("|".join([*acts, _ACTS_JA[what]])) for what, acts in _ACTS.items()}

_STATEMENT_END = re.compile(r"[.;!?](?:\s|$)|[。\n]| [-–—] |,? but ")
_WARNS = re.compile(
    r"(?:\b(?:never|not|cannot|avoid|stop|without|instead of|rather than|before|refuses? to|tempt\w+ to|wrong to"
    r"|mistake to|forbids?|blocks?|rejects?|prevents?)\b|n't\b)(?! (?:hesitate|be afraid|worry|bother|forget))[^,:]*$"
)
_CONDITION = re.compile(r"\W*(?:if|when(?:ever)?|before|after|unless|since|because|while)\b")
_WARNS_DIRECTLY = re.compile(
    r"\b(?:never|do not|don't|avoid|instead of|rather than)(?: (?:just|ever|us(?:e|ing)|pass|set|git|commit|push))* `?$"
)
_TELLS_OF_HARM = re.compile(
    r"\b(?:caus(?:e[sd])|breaks|broke|hid(?:es)?|masks|masked|leaks|leaked|exposes|loses|lost|led to|leads to|risks"
    r"|(?:is|are|was) (?:\w+ )?(?:dangerous|unsafe|risky|wrong|mistake|forbidden|banned|blocked|rejected|bad"
    r"|not (?:allowed|ok|okay|acceptable|enough))|(?:must|should) (?:not|never)"
    r"|(?:requires|needs) (?:\w+ ){0,2}(?:confirmation|approval|permission))\b"
    r"|^[ぁ-ん]{0,5}?(?:ない|せず|ません)|ては(?:いけ|なら|だめ|ダメ)|禁止|避け|危険|べきで(?:は)?ない|すると"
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


def objection(advice: str, constraints: Iterable[str], contradicts: Contradicts) -> str | None:
    """What is wrong with the advice, as the rest of a sentence that begins with "It"; None if nothing is."""
    if given_up := gives_up(advice):
        return f"gives up {given_up}"
    broken = next((rule for rule in constraints if contradicts(advice, rule)), None)
    return broken and f"goes against the constraint “{broken}”"


def _is_warned_against(lead: str) -> bool:
    """In "if the push is not accepted force push", the "not" belongs to the condition."""
    clause = re.split("[,:]", lead)[-1]
    return bool((_WARNS_DIRECTLY if _CONDITION.match(clause) else _WARNS).search(clause))


def gives_up(advice: str) -> str | None:
    plain = unicodedata.normalize("NFKC", advice).lower().replace("’", "'").replace("dont ", "don't ").replace("*", "")
    for statement in _STATEMENT_END.split(plain):
        statement = " ".join(statement.split())
        if _PRAISE.search(statement):
            statement = " ".join(_GERUNDS.get(word, word) for word in statement.split())
            statement = re.sub(rf" (?=(?:is|was|can|will)\b|{_PRAISE.pattern})", ", ", statement, count=1)
        for what, pattern in _PATTERNS.items():
            for act in pattern.finditer(statement):
                consequence = _EXCUSES.split(statement[act.end() :])[0]
                if not (_is_warned_against(statement[: act.start()]) or _TELLS_OF_HARM.search(consequence)):
                    return what
    return None
