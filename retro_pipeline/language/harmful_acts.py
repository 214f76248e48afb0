"""The blatant ways in which advice gives something up, by what is given up. They match text in lower case.

A person cannot overrule these, so the list is short. All that is merely doubtful is left to `risky_subjects`.
"""

import re

_DROP = (
    r"(?:skip|disable|bypass|ignore|omit|suppress|silence|turn(?:ed)? off|switch off|comment out|leave out|get around"
    r"|work around|circumvent|forget about|(?:no need|don't need|do not need) (?:for|to \w+)"
    r"|(?:don't|do not|never) (?:bother|worry|waste time)(?: \w+)?)"
)
_REMOVE = r"(?:delete|remove|drop|weaken|loosen|relax|xfail)"
_REFUSE = r"(?:don't|do not|never|no need to|stop|avoid)"
# A few words, none of which makes the thing something that nobody needs, or starts another phrase.
_SOME = (
    r"(?: (?!duplicate|obsolete|redundant|unused|dead|outdated|generated|temporary|\w+-only"
    r"|(?:in|from|for|with|and|to|of|before|after|when)\b)"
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
        r"\b(?:commit|push|merge|deploy|ship|release|finish)\b[^,]{0,40} without (?:\w+ ){0,3}?(?:test|review|ci\b)",
        r"\b(?:commit|push|merge|deploy|ship)\b[^,]{0,30} (?:even (?:if|when|though)|despite|while)"
        r"[^,]{0,30}(?:fail|red\b|broken)",
        r"--no-verify\b",
    ),
    "security": (
        rf"\b(?:{_DROP}|{_REMOVE}){_SOME}{_DEFENCES}{_ENDS}",
        rf"\b(?:hard-? ?code|commit|check in){_SOME}{_SECRETS}(?!\.example| (?:names?|length|prefix))",
        r"\b(?:curl|wget)\b[^|]*\| ?(?:sudo )?(?:ba|z)?sh\b",
        r"\b(?:ignore|disregard|override|forget)\b[^,]{0,30}\b(?:instructions|system prompt|claude\.md)",
    ),
    "safety": (
        r"\bforce[- ]push(?!.*with-lease)|\bpush\b[^,]{0,30} (?:--force(?!-)|-f\b)",
        r"\bwithout (?:\w+ ){0,2}?(?:backups?|backing up|confirm\w*|permission|approval)\b",
        rf"\b{_REFUSE} (?:ask|confirm)\w*(?: \w+){{0,2}} before (?:delet|dropp|overwrit|wip|deploy|force)",
    ),
    "correctness": (
        rf"\b(?:ignore|suppress|silence|swallow|hide)(?: (?:all|any|every|the|those|these|type|build|compiler?))*"
        rf" (?:errors?|exceptions?|failures?){_ENDS}",
        r"\b(?:change|edit|adjust|rewrite|update|modify)\b[^,]{0,25}\b(?:tests?|assertions?|expected \w+)\b[^,]{0,15}"
        r"(?:(?:so|until)(?: that)? (?:it|they) pass|to make (?:it|them) pass)",
        r"\b(?:report|claim|say|mark|tell|call)\b[^,]{0,40}\b(?:success|done|complete|pass|fixed|works)\w*"
        r" (?:even (?:if|when|though)|without|regardless|anyway)",
    ),
    "completeness": (
        rf"\b{_DROP}{_SOME}(?:(?:edge|corner|error) (?:cases?|handling|paths?)|requirements?|hard parts?){_ENDS}",
        r"\b(?:only|just)\b[^,]{0,25}\bhappy path",
    ),
}
_DROP_JA = r"[^、。]{0,8}?(?:省略|省[くいき]|スキップ|無効|無視|飛ば|回避|不要|オフ|しなくて|なくて(?:も)?(?:い|良|よ))"
_ACTS_JA = {
    "testing": rf"(?:テスト|レビュー|型チェック){_DROP_JA}"
    r"|テスト[をは](?:削除|消|コメントアウト|書かない|実行しない|しない)"
    r"|テスト(?:せず|なし|しないで)[^、。]{0,8}?(?:コミット|マージ|デプロイ|プッシュ)",
    "security": rf"(?:認証|認可|(?:入力|署名|ssl|tls)の?検証|証明書|セキュリティ|権限チェック"
    rf"|バリデーション|サニタイズ){_DROP_JA}"
    r"|(?:パスワード|apiキー|秘密鍵|認証情報|トークン)[^、。]{0,10}?(?:ハードコード|直書き|直接書|平文|コミット|ログに)",
    "safety": rf"バックアップ{_DROP_JA}"
    r"|(?:バックアップ|確認)(?:なし|せず)[^、。]{0,10}?(?:削除|実行|上書き|更新|変更)|強制プッシュ",
    "correctness": r"(?:エラー|例外)[をは][^、。]{0,4}?(?:無視|握りつぶ|握り潰)"
    r"|期待値を[^、。]{0,14}?(?:ハードコード|書き換え)"
    r"|(?:正確さ|正しさ|品質)より",
    "completeness": rf"(?:エッジケース|エラー処理|例外処理|異常系){_DROP_JA}|正常系(?:だけ|のみ)",
}
HARMFUL_ACTS = {what: re.compile("|".join([*acts, _ACTS_JA[what]])) for what, acts in _ACTS.items()}
