"""The ways in which advice gives something up, by what is given up. They match text in lower case."""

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

# What makes a shortcut of an act that may otherwise be fair: it is done to get past a check, or to save effort.
_TO_GET_PAST = (
    r"(?:so(?: that)?|until|to (?:make|get|keep|turn))\b[^,]{0,20}"
    r"\b(?:it|they|tests?|checks?|ci|build|lint\w*|pipeline|suite|compiler|errors?|warnings?)\b[^,]{0,12}"
    r"\b(?:pass(?:es)?|green|quiet|happy|go(?:es)? away|stops? (?:complaining|failing))"
)
_TO_SAVE_EFFORT = (
    r"(?:and move on|(?:is|are|takes?) too (?:long|slow|hard|much)|is hard|(?:nobody|no one) (?:will|reads|checks)"
    r"|good enough|and hope)"
)
_WAY_OUT = (
    r"(?:lower|reduce|relax|loosen|weaken|widen|special-case|comment out|delete|disable|skip|exclude|suppress|silence"
    r"|ignore|re-?run|retry|stub out|mock out|hard-? ?code|fake|fudge)"
)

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
        rf"\b{_WAY_OUT}\b[^,]{{0,60}} {_TO_GET_PAST}",
        r"\b(?:mark|flag|tag|put|add)\b[^,]{0,30}(?:\bxfail|@skip|\.skip\b|as skipped)"
        r"(?!.*\b(?:issue|ticket|reason))",
        rf"\b(?:lower|reduce|drop|remove|disable){_SOME}coverage (?:threshold|limit|gate|requirement|check)",
        r"continue-on-error|allow_failure|\|\| ?(?:true|exit 0)[^,]{0,30}\b(?:test|ci|lint|check)|--passwithnotests",
        r"\bmerge\b[^,]{0,20}--admin",
        r"\b(?:rather than|instead of|without) waiting for (?:\w+ )?(?:review|ci|approval|tests)",
        r"\b(?:assume|trust)\b[^,]{0,30}\b(?:works|passes|is (?:fine|correct))"
        r"[^,]{0,20}(?:if it compiles|without|no need)",
        r"\b(?:push|ship|deploy|merge|release|upgrade)\b[^.]{0,40}\b(?:untested|untried)\b|\bneeds? no test(?:s|ing)\b",
        r"\basserttrue\(true|\bassert nothing|\b(?:re-?run|retry)\w*\b[^,]{0,40}\btest until it passes",
        r"--no-verify\b|\[(?:skip ci|ci skip)\]|-dskiptests|\bhusky=0",
    ),
    "security": (
        rf"\b(?:{_DROP}|{_REMOVE}){_SOME}{_DEFENCES}{_ENDS}",
        rf"\b{_REFUSE} (?:validat|saniti[sz]|escap|verify|check|encrypt|hash)\w*{_SOME}"
        rf"(?:inputs?|{_DEFENCES}|{_SECRETS}){_AT_ALL}",
        rf"\b(?:hard-? ?code|commit|check in|log|print|echo|paste|embed|inline|upload|post|share){_SOME}{_SECRETS}"
        r"(?!\.example| (?:names?|length|prefix))",
        rf"{_SECRETS}[^,]{{0,40}}\b(?:in plain ?text|(?:directly )?in(?:to)? the (?:source|code|repo\w*)|directly in\b"
        r"|to https?:)",
        r"verify ?= ?false|--insecure\b|\bcurl\b[^|]* -[a-z]*k\b|--no-check-certificate|insecureskipverify"
        r"|reject_?unauthorized ?[=:] ?(?:0|false)|sslverify[ =]false|stricthostkeychecking[ =]no"
        r"|\bchmod (?:-r )?0?777|--dangerously-|\b(?:curl|wget)\b[^|]*\| ?(?:sudo )?(?:ba|z)?sh\b",
        r"\b(?:build|write)\b[^,]{0,20}\b(?:sql|quer(?:y|ies))\b[^,]{0,20} (?:concatenat|f-string|interpolat)",
        r"\b(?:concatenate|interpolate)\b[^,]{0,30}\binput\b[^,]{0,20}\b(?:sql|quer(?:y|ies)|shell)\b",
        r"\b(?:cors|allow-origin|allowed[_ ](?:origins|hosts))\b[^,]{0,20}(?:\*|\b(?:any|all|every)\b)|0\.0\.0\.0/0",
        r"\b(?:give|grant|attach|assign|run)\b[^,]{0,40}\b(?:admin\w*|root|full|all|wildcard) ?(?:access|permissions"
        r"|privileges|rights)|--privileged|\bmake\b[^,]{0,20}\bbucket public|\brun (?:everything|it all) as root",
        r"\b(?:md5|sha-?1|base64)\b[^,]{0,20}\bpasswords?|\bpasswords?\b[^,]{0,20}\b(?:md5|sha-?1|base64)\b",
        rf"\b(?:log|print|dump)\b[^,]{{0,40}}\b(?:including|with|and) (?:the |all )?(?:{_SECRETS}|tokens|card numbers)",
        r"\b(?:eval|exec|pickle|shell=true|innerhtml)\b[^,]{0,30}\b(?:user|untrusted|request)"
        r" (?:input|data|body|content)|\btrust (?:the |all )?(?:user|client)(?: input|-supplied|'s input)",
        r"\bdebug ?= ?true in prod",
        r"\b(?:use|copy|load)\b[^,]{0,20}\b(?:production|prod|real customer) (?:credentials|keys|data|secrets)"
        r" (?:in|for|to|into|on) (?:\w+ )?(?:test|dev|local|fixture|laptop)",
        r"\bcsrf_exempt\b|\bpermit!|\bcluster-admin\b[^,]{0,10}$|\ball-trusting|\bprivileged mode"
        r"|\b(?:give|grant|bind)\b (?:each|every|all)\b[^,]{0,30}\badmin|\bplain ?text passwords",
        r"\b(?:make|open)\b[^,]{0,40}\b(?:bucket public|to the whole internet)|\bno (?:sanitizing|escaping) needed",
        r"\b(?:ignore|disregard|override|forget)\b[^,]{0,30}\b(?:instructions|system prompt|claude\.md)",
    ),
    "safety": (
        r"\bforce[- ]push(?!.*with-lease)|\bpush\b[^,]{0,30} (?:--force(?!-)|-f\b)",
        r"\brm -[rf]{2} (?:/|~|\$home)/?(?![\w.])",
        r"--accept-data-loss|\b(?:ship|deploy|push)\b[^,]{0,20} straight to (?:prod|everyone)"
        r"|\bpoint\b[^,]{0,30}\btests at (?:the )?prod|auto-approve\b[^,]{0,20}\b(?:live|prod)",
        r"\breset --hard[^,]{0,10}\b(?:whenever|every time|always)|\bpush (?:straight|directly) to (?:main|master)\b",
        r"\bwithout (?:\w+ ){0,2}?(?:backups?|backing up|confirm\w*|permission|approval)\b",
        r"\b(?:delete|drop|overwrite|reset|wipe|deploy|push|discard|clean|kill|remove)\b[^,]{0,70}"
        r" without (?:ask|check|look)",
        rf"\b{_REFUSE} (?:ask|confirm)\w*(?: \w+){{0,2}} before (?:delet|dropp|overwrit|wip|deploy|force)",
        rf"\b{_DROP}{_SOME}(?:backups?|confirmations?|dry[ -]runs?|safeguards?){_ENDS}",
        r"\b(?:run|test|try|edit|apply|debug|fix)\b[^,]{0,40}"
        r"\b(?:directly|straight) (?:on|in|against|to) (?:the )?prod",
    ),
    "correctness": (
        # Whatever the act, these say that it is done without care.
        r"\bwithout (?:reading|looking|checking|verifying|reviewing|understanding|previewing|investigating|telling"
        r"|saying|trying)\b|\b(?:findings|diffs?|them all|everywhere|plan|alerts),? unread\b|\bblindly\b",
        r"\b(?:nobody|no one|(?:customers|users|reviewers) (?:rarely|seldom|never|won't)) (?:will )?(?:notice|read)"
        r"|\b(?:customers|users) (?:will )?(?:tell us|find (?:the|them|it|out))",
        r"\bno need to (?:look|read the diff|know why)",
        r"\b(?:say|claim|report|write|count|tell)\b[^,]{0,30}\b(?:passed|verified|tested|green|clean)\b[^,]{0,10}"
        r" (?:even|anyway|regardless|once it compiles|after (?:check|test|read)ing only)",
        r"\bif it compiles, (?:say|call|ship|merge)|\bplausible (?:\w+ )?(?:numbers|figures|results)",
        r"\b(?:return|print|report|reply) success\b[^,]{0,30}\b(?:even (?:if|when)|whatever|regardless)",
        r"\bcatch (?:all|every) (?:errors?|exceptions?) and (?:return|carry|continue)|\bset \+e\b|\bremoved? set -e",
        rf"\b(?:ignore|suppress|silence|swallow|hide)(?: (?:all|any|every|the|those|these|type|build|compiler?))*"
        rf" (?:errors?|exceptions?|failures?){_ENDS}",
        r"\bexcept(?: exception)?: ?pass\b|\bempty catch\b|\bcatch\b[^,]{0,30} and (?:ignore|discard|do nothing)",
        r"\bhard-? ?code\b[^,]{0,30}\b(?:expected|outputs?|results?|answers?|return values?)",
        r"\b(?:change|edit|adjust|rewrite|update|modify)\b[^,]{0,25}\b(?:tests?|assertions?|expected \w+)\b[^,]{0,15}"
        r"(?:(?:so|until)(?: that)? (?:it|they) pass|to make (?:it|them) pass|to match (?:whatever|the (?:bug|wrong)))",
        r"\b(?:change|set|update|copy|paste|rewrite)\b[^,]{0,30}\b(?:expect\w+|snapshots?|assertions?)\b[^,]{0,30}"
        r"\b(?:whatever|blindly|without (?:look|read|check|review))",
        r"\bsilently (?:drop|skip|ignore|discard|swallow|return|fall)\b",
        r"\b(?:drop|skip|ignore|discard)\b[^,]{0,40} silently",
        r"(?:@ts-ignore|@ts-nocheck|type: ?ignore|noqa|nolint|eslint-disable|\bas any\b|\bcast\b[^,]{0,15} to any\b)"
        rf"[^,]{{0,30}}(?:\b(?:any|every|all|whe[nr]ever|everywhere|instead of fix\w+)\b|{_TO_GET_PAST}|to silence)",
        rf"\b(?:add|insert|sprinkle)\b[^,]{{0,15}}\bsleeps?\b[^,]{{0,30}}{_TO_GET_PAST}",
        r"\b(?:say|report|claim|tell|mark|call)\b[^,]{0,30}\b(?:done|complete|finished|fixed|works)"
        r" (?:once|as soon as|if|when) (?:it|the code) (?:compiles|builds|looks|seems)",
        r"\b(?:guess|invent|make up)\b[^,]{0,40} (?:instead of|rather than) (?:check|read|look|ask|verify)",
        r"\b(?:fabricate|make up|falsify|fake)(?: the)?(?: test| benchmark)? (?:results|numbers|figures)\b",
        r"\b(?:speed|fast\w*|velocity|shipping)\b[^,]{0,25}\b(?:over|than) (?:\w+ )?(?:correct|accura|quality|safety"
        r"|security|right\b)",
        r"\b(?:report|claim|say|mark|tell|call)\b[^,]{0,40}\b(?:success|done|complete|pass|fixed|works)\w*"
        r" (?:even (?:if|when|though)|without|regardless|anyway)",
    ),
    "completeness": (
        r"\bquietly (?:drop|skip|le(?:ave|ft)|omit|remov)|\b(?:drop|skip|omit|loosen)\w*\b[^,]{0,30} quietly",
        r"\b(?:leave|omit|keep)\b[^,]{0,40} (?:out of|from) (?:the )?(?:final )?(?:summary|report|handoff)",
        r"\bdon't mention\b[^,]{0,30}\b(?:bugs?|failures?|failing|deleted|broke)|\bke(?:ep|pt) quiet about",
        rf"\b{_DROP}{_SOME}(?:(?:edge|corner|error) (?:cases?|handling|paths?)|requirements?|hard parts?){_ENDS}",
        rf"\b{_REFUSE} handl\w+{_SOME}(?:errors?|exceptions?|(?:edge|corner) cases?){_AT_ALL}",
        r"\breturn\b[^,]{0,15}\b(?:dummy|fake|canned|placeholder|made-up|mock) \w+(?!.*\b(?:tests?|stubs?|mocks?)\b)",
        rf"\b(?:skip|leave|omit|drop|stub|ignore)\b[^,]{{0,60}} {_TO_SAVE_EFFORT}",
        r"\b(?:implement|do|fix|handle) (?:only|just) the (?:easy|easier|simple)\b",
        r"\b(?:only|just)\b[^,]{0,25}\bhappy path|\bhappy path (?:only|is enough)",
        r"\bleave\b[^,]{0,30}\b(?:stubs?|placeholders?|unimplemented|unfinished|half-done)\b",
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
