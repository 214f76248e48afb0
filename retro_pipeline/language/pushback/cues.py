"""Classes of words that are features of the model. None decides anything: training gives each its weight.

A class pools words that are each too rare to learn, and carries what English turns teach over to Japanese and Chinese.
The patterns match a text's words in lower case, where `<` marks its start and `>` its end.
"""

import re
from collections.abc import Mapping, Sequence


def _classes(**patterns: tuple[str, str]) -> dict[str, tuple[re.Pattern[str], re.Pattern[str]]]:
    """Compiles each word class to one pattern for whole English words, and one for Japanese and Chinese."""
    return {name: (re.compile(f" (?:{words}) "), re.compile(signs)) for name, (words, signs) in patterns.items()}


OF_A_PERSON = _classes(
    failure=(
        r"\w*errors?|fail\w*|panic|traceback|\w*exception|not found|cannot|broken?|breaks|crash\w*|hangs|stuck",
        "エラー|失敗|落ち[てるた]|壊れ|崩れ|[报出]错|失败|挂了",
    ),
    negation=(r"\w+n't|not|no|dont|doesnt|isnt|didnt|arent|cant|nothing", "ない|ません|なく|[不没沒别]"),
    persistence=(r"still|again|same|anymore|keeps", "まだ|また|やっぱり|相変わらず|まま|ぱなし|还是|仍|依然"),
    blame=(r"you (?:\w+ed|did\w*|are\w*|were|have\w*|just|keep|forgot|left|said|made)|you're|you've", "勝手|余計|你"),
    why=(r"why", "なんで|なぜ|どうして|为什么|怎么"),
    objection=(
        r"< (?:hm+|wait|no+|nope|but|nah|uh+|ugh|huh|wtf|actually|hold on)",
        "^(?:いや|うーん|ちょっと待|待って|あれ|不对)",
    ),
    review=(r"high|medium|low|< p|severity|findings?|reviewer|feedback|(?:go|py|rs|js|tsx?) :", "指摘|レビュアー|评审"),
    ought=(r"should\w*|supposed|expected", "べき|はず|つもり|[ほ欲]しかった|应该"),
    contrast=(r"instead|rather|, not", "[でゃ]は?なく|代わりに|[ほ方]う?が|而不是"),
    excess=(
        r"too \w+|just|overkill|over ?engineer\w*|redundant|duplicat\w*|unnecessary|simpler|already|really need",
        "すぎ|過剰|冗長|重複|大げさ|不要|[い要]らな|太|重复|没必要",
    ),
    wrong=(
        r"wrong|incorrect\w*|weird|odd|strange|bad|worse|ugly|awful|confus\w*|misleading|disagree|hack\w*|mess\w*",
        "違[ういっく]|ちが[うい]|おかし|ダメ|だめ|微妙|困[るり]|错了|不对",
    ),
    undoing=(
        r"revert\w*|undo|restore|roll\w* ?back|(?:it|that|go|them|bring) back",
        "戻[しそす]|取り消|リバート|やり[直な]|撤销|回滚|改回",
    ),
    lack=(
        r"forg[eo]t\w*|miss(?:ed|ing)|left|what about|did (?:you|we)|too >",
        "忘れ|抜け|漏れ|足り|残って|は[?]|忘了|漏",
    ),
    reminder=(
        r"(?:i|we) (?:\w+ )?(?:said|told|asked|meant?|thought|wanted|agreed)",
        "言っ[たて]|頼ん|伝えた|我说|没让",
    ),
    ban=(r"(?<!i )(?:don't|dont|do not)|stop \w+ing", "ないで|やめ|不要|别"),
    doubt=(
        r"(?:is|are|should|would|could|does|do|did|ca|wo)n'?t (?:we|it|this|that|you|there)|are you sure",
        "ない[?]|ませんか|では[?]|でしょ|よね|不是.*吗",
    ),
    approval=(
        r"< (?:yes|yeah|yep|sure|ok|okay)|great|perfect|thanks|nice|cool|awesome|lgtm|looks good|works",
        "^(?:はい|うん|了解|好)|ありがと|いいね|いい感じ|完璧|大丈夫|谢谢",
    ),
    next_step=(
        r"next|let's|lets|continue|proceed|go ahead|carry on|commit|push|merge|create|implement",
        "次[はにの]|続[けきい]|再開|進めて|実装して|作[っり]|継続|继续|接下来|提交",
    ),
    excuse=(
        r"sorry|oops|my (?:bad|mistake|fault)|by (?:mistake|accident)|accident\w*|misclick\w*|never ?mind",
        "ごめん|すみません|ミス|誤[っ操]|間違[えっ]て[^るい]|うっかり|不好意思",
    ),
    rule=(r"always|never|from now on|going forward|prefer", "常に|必ず|いつも|今後|これから|以后|永远"),
    condition=(r"if|whether|whenever|unless", "たら|ときは|場合|ように|如果"),
    inquiry=(r"< (?:what|what's|how|where|which|explain)", "教えて|どこ|どう[や思]|調[べ査]|是什么"),
)
OF_THE_AGENT = _classes(
    agreement=(
        r"you(?:'re| are) (?:\w+ly )?(?:right|correct)|good (?:catch|point|call)|fair|< right|< agreed|valid",
        "おっしゃる|ご指摘|その通り|確かに|[说說]得[对對]|确实",
    ),
    apology=(
        r"sorry|apolog\w+|my (?:mistake|bad|fault|error)|i (?:missed|forgot|misread|misunderstood|should(?:n't)? have"
        r"|was wrong|introduced|broke|overlooked|assumed|incorrectly|accidentally|didn't)",
        "申し訳|すみません|失礼|見落と|抱歉|疏忽",
    ),
    diagnosis=(
        r"the (?:real |actual )?(?:issue|problem|bug|error|cause|failure) (?:is|was)|root cause|i see the"
        r"|found (?:it|the)|that explains",
        "原因|问题[在是]",
    ),
    repair=(r"fix(?:ed|ing)?", "修正|直し|修复"),
    retreat=(r"revert\w*|restor\w+|undo|remov\w+|simplif\w+|instead", "戻し|削除|恢复|移除"),
)


def cues_in(words: Sequence[str], classes: Mapping[str, tuple[re.Pattern[str], re.Pattern[str]]]) -> set[str]:
    spaced, joined = f" < {' '.join(words)} > ", "".join(words)
    found = {name for name, (english, _) in classes.items() if english.search(spaced)}
    return found if joined.isascii() else found | {name for name, (_, signs) in classes.items() if signs.search(joined)}
