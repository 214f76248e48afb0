"""Rewords simple Japanese and Chinese rules as the English clauses that the other modules read."""

import re

from retro_pipeline.rules.derivation.terms import ANY_TERM

_TERMS = rf"{ANY_TERM}(?:(?:と|や|または|および|、|,|/|・|和|或|或者|及|与|與){ANY_TERM})*"
_NOT = r"(?:ない(?:で(?:ください|下さい)?|こと)?|ません|て(?:は(?:いけ|なり)ません|はいけない|はならない))"
_DO = r"(?:する(?:こと)?|して(?:ください|下さい)?|します|すること)?"
_USE = r"(?:使う(?:こと)?|使って(?:ください|下さい)?|使います|使用" + _DO + ")"
_ZH_NOT = r"(?:不要|禁止|不得|请勿|請勿|严禁|嚴禁|不准|不可|切勿|别|別|不允许|不允許|避免)"
_RUNS = rf"(?P<runs>(?:(?:{ANY_TERM}|テスト|リント|lint|ビルド|フォーマット|型チェック|测试|測試)[と、,和及与與]?)+)"
_WHEN = r"(?P<when>コミット|commit|プッシュ|push|提交|推送|完了|完成)"
_EMPHASIS = re.compile(
    r"必ず|絶対に?|常に|決して|直接|手動で|手で|务必|務必|必须|必須|一律|始终|始終|永远|永遠|手动|手動|一定要"
    r"|[请請](?!勿)| "
)
_FORMS = [
    (re.compile(japanese_or_chinese), english)
    for japanese_or_chinese, english in (
        (rf"(?P<b>{_TERMS})(?:ではなく|でなく|の代わりに)、?(?P<a>{_TERMS})を{_USE}", "use {a}, not {b}"),
        (rf"(?:使用|用)(?P<a>{_TERMS}),?(?:而不是|而非|代替|取代|{_ZH_NOT}使?用)(?P<b>{_TERMS})", "use {a}, not {b}"),
        (
            rf"(?P<a>{_TERMS})型?[はをの]?"
            rf"(?:(?:使わ|使っ|使用し|実行し|残さ){_NOT}|(?:使用|実行)?(?:するの)?は?禁止(?:です)?)",
            "never use {a}",
        ),
        (rf"{_ZH_NOT}(?:使用|用|运行|執行|执行)?(?P<a>{_TERMS})(?:类型|型別)?", "never use {a}"),
        (
            rf"(?P<a>{_TERMS})(?:配下|以下|内)?(?:のファイル)?[はをの]?(?:編集|変更|修正)"
            rf"(?:し{_NOT}|(?:するの)?は?禁止)",
            "never edit {a}",
        ),
        (rf"{_ZH_NOT}(?:修改|编辑|編輯|改动)(?P<a>{_TERMS})(?:目录|目錄)?(?:[下中]的(?:文件|檔案))?", "never edit {a}"),
        (
            rf"(?:force-?push|強制プッシュ|フォースプッシュ)[はを]?(?:し{_NOT}|禁止)|{_ZH_NOT}"
            r"(?:force-?push|强制推送|強制推送)",
            "never force-push",
        ),
        (
            rf"(?P<a>main|master|T\d+)(?:ブランチ)?(?:に|へ)の?(?:push|プッシュ)(?:し{_NOT}|(?:するの)?は?禁止)",
            "never push to {a}",
        ),
        (
            rf"{_WHEN}(?:する|の)?前(?:に|には|は)?、?{_RUNS}を(?:実行{_DO}|通す(?:こと)?|走らせる(?:こと)?)",
            "run {runs} before {when}",
        ),
        (
            rf"(?:每次|在)?{_WHEN}(?:代码|程式碼)?之?前,?先?要?(?:运行|執行|执行|跑|通过|通過){_RUNS}",
            "run {runs} before {when}",
        ),
        (rf"{_WHEN}(?:する|の|之)?前(?:に|のチェック|の確認|检查|檢查)?", "before {when}"),
        (rf"(?:パッケージ管理に?は)?(?P<a>{_TERMS})を{_USE}", "use {a}"),
        (rf"(?:改用|使用)(?P<a>{_TERMS})", "use {a}"),
        (
            r"(?:ファイルを)?編集(?:する)?前に(?:ファイルを)?読む(?:こと)?|(?:修改|编辑|編輯)(?:文件|檔案)之?前先?"
            r"(?:阅读|读取|閱讀|讀取)",
            "read a file before editing it",
        ),
    )
]
_WORDS = {
    "コミット|提交": "commit",
    "プッシュ|推送": "push",
    "完了|完成": "finishing",
    "テスト|测试|測試": "tests",
    "リント": "lint",
    "ビルド": "build",
    "フォーマット": "format",
    "型チェック": "typecheck",
    "または|および|或者|[とや、,・和或及与與]": ", ",
}
_CONDITION = re.compile(r"場合|とき|時|なら|限り|以外|如果|除非|时|除了")


def in_english(skeleton: str) -> str:
    """Returns the skeleton with each part that has a known form reworded. A condition anywhere leaves nothing."""
    if _CONDITION.search(skeleton):
        return "if"
    parts = re.split(r"[:;()。—]|,(?=因为|因為|请|請|改用)", _EMPHASIS.sub("", skeleton))
    return "; ".join(_reworded(part.strip("、,.!")) for part in parts if part)


def _reworded(part: str) -> str:
    for form, english in _FORMS:
        if found := form.fullmatch(part):
            return english.format(**{name: _translated(text) for name, text in found.groupdict().items()})
    return part


def _translated(text: str) -> str:
    for words, english in _WORDS.items():
        text = re.sub(words, english, text)
    return text.strip(", ")
