"""Finding preference signals: in transcripts, in retrospections, and with a model."""

import json

import pytest

from benchmarks.quality.signals import is_detected, real_messages
from retro_pipeline.language.preference_signals import Message, detect
from retro_pipeline.language.preference_wording import as_a_rule
from retro_pipeline.simulation.transcript import REJECTION
from retro_pipeline_tests.helpers.model_mock import SECRET, Reply, mock_api


@pytest.mark.parametrize(
    ("position", "agent_said", "text", "kind"),
    [
        ("after_reply", "Done.", "Use a switch instead of that chain of ifs", "course_correction"),
        ("after_reply", "Done.", "Revert that, the old layout was fine", "rejection"),
        ("after_reply", "Done.", "You forgot the changelog", "afterthought"),
        ("after_reply", "実装しました。", "継承ではなく委譲にしてください", "course_correction"),
        ("after_reply", "実装しました。", "ドキュメントの更新が抜けてます", "afterthought"),
        ("after_interrupt", "", "The helper belongs in the cart module", "course_correction"),
        ("refusal", "", "We deploy from CI", "rejection"),
        ("after_reply", "Done.", "The helper belongs in the cart module", None),
        ("after_reply", "Shall I add a cache?", "no", None),
        ("after_reply", "Redis or files?", "No, use files instead", None),
        ("after_reply", "キャッシュを追加しますか？", "いいえ", None),
        ("after_reply", "It is running.", "stop the server", None),
        ("after_reply", "起動しました。", "サーバーを止めて", None),
        ("first", "", "Return a list instead of a tuple", None),
        ("refusal", "", "sorry, continue", None),
        ("after_interrupt", "", "How long will this take?", None),
        ("after_reply", "Done.", "It failed:\n```\nuse --force instead\n```", None),
    ],
)
def test_form_and_position_decide_together(position, agent_said, text, kind):
    assert [one.kind for one in detect(Message(text, position, agent_said=agent_said))] == [kind] * bool(kind)


@pytest.mark.parametrize(
    ("text", "explicit", "temporary"),
    [
        ("Never push to main.", [True], [False]),
        ("コミットの前に必ずテストを実行して", [True], [False]),
        ("This time use npm instead of pnpm", [False], [True]),
        ("今回はテストは書かなくていい", [False], [True]),
        ("From now on, use uv.", [True], [False]),
        ("Going forward with option B.", [], []),
        ("I prefer the second option.", [], []),
        ("In general, the new page looks fine.", [], []),
        ("Please show a spinner whenever the list is loading.", [], []),
        ("Always return 404 in this endpoint.", [], []),
        ("いつもありがとう、続きをお願いします。", [], []),
        ("毎回エラーになるので直してください。", [], []),
        ("必ず明日までにこのバグを直してください。", [], []),
        ("It always fails on Mondays", [], []),
        ("月曜はいつも失敗する", [], []),
    ],
)
def test_declarations_and_exceptions(text, explicit, temporary):
    found = detect(Message(text, "after_reply"))
    assert ([one.explicit for one in found], [one.temporary for one in found]) == (explicit, temporary)


# One wording for each form that the detector knows, and which no other form would catch.
CORRECTIONS = {
    "rejection": """
        Please undo the rename | Could you roll it back | Put it back | Reverting is best | I didn't ask for a cache
        元に戻して | 巻き戻してください | その変更は取り消して | なかったことにして | リバートして | 不要なので削除して
        それは頼んでない | 勝手に変えたね | 前のほうが好き
    """,
    "course_correction": """
        Try a map instead | A map rather than a list | I'd prefer a map | We use maps, not lists | That's overkill
        Wrong file | I told you about the map | I already said a map | I asked for a map | I meant the cart
        My point is the cart | What I want is a map | We don't need a cache | No need for a cache
        You shouldn't cache it | I don't like the name | Why did you cache it? | Can't we inline it?
        Wouldn't it be simpler inline? | It got too clever | Looks over-engineered | Don't cache it | Stop caching it
        継承ではなく委譲で | そうじゃない | 場所が違う | いやいや、委譲で | キャッシュしないで | 継承せずに書く
        継承はやめてほしい | 書かなくていい | 委譲にすべきだ | 設計を考え直そう | 設計を見直して | やり直して
        委譲にしてほしかった | 委譲が欲しかった | それだと遅い | そのやり方は遅い | 一行で済む | 一行だけでいい
        過剰です | やりすぎ | 複雑すぎる | 増やしたくないので委譲で | 継承は困る | 委譲のほうがいい | 代わりに委譲で
    """,
    "afterthought": """
        You missed the footer | Don't forget the footer | Did you run it? | It needs unit tests | What about the docs?
        Also update the changelog | The readme too
        更新を忘れてる | 更新が抜けてる | 更新が漏れてる | ログが出しっぱなし | 当然テストも | もちろんテストも
        テスト込みのつもり | 文書も合わせて | テストが足りない | 型が入ってない | テストは流した? | テストは?
    """,
}
DECLARATIONS = """
    Always squash | We usually run the linter | I prefer tabs | Next time, squash | Squash commits from now on
    Use types wherever possible | 今後は日本語で | これをルールにして | 直接のプッシュは禁止
"""
INSTRUCTIONS = """
    Use tabs | Prefer tabs | Keep commits small | Avoid globals | Make sure it builds | Don't push | Do not push
    Answer in English | Run the linter before you commit
    pnpmを使って | pnpmを使用して | プッシュしないで | 英語で書いて | 英語で答えて | JSONで返して | タブに統一して
    コミットの前にテストして
"""
NO_WISHES = """
    Don't worry about it | Keep going | Use tabs? | Don't do that | Always log in this handler
    必ず検索機能を追加して | 必ず閉じるようにして | 必ず「保存」の色を青に | 必ず原因を調べて | 必ずログを見てください
    必ず明日までに直して | 必ずこのバグを直して
"""
NO_CORRECTIONS = """
    I hit that by accident | I accidentally stopped you | A misclick | My bad | That was a typo | Ok, carry on
    押し間違いです | 誤って止めた | 間違えて止めた | 間違えました | 私のミスです | 再開して | 続けて | そのまま進めて
    Where is the log? | ログはどこ?
"""
EXCEPTIONS = "this time | for now | just this once | here only | for this one | 今回 | 今だけ | 今は | 一旦 | いったん"


def each(wordings):
    return [one.strip() for line in wordings.strip().splitlines() for one in line.split("|")]


@pytest.mark.parametrize(("kind", "text"), [(kind, one) for kind, own in CORRECTIONS.items() for one in each(own)])
def test_each_form_of_correction(kind, text):
    assert [(one.kind, one.statement) for one in detect(Message(text, "after_reply"))] == [(kind, text)]


@pytest.mark.parametrize(
    ("text", "explicit"),
    [(one, [True]) for one in each(DECLARATIONS)]
    + [(one, [False]) for one in each(INSTRUCTIONS)]
    + [(one, []) for one in each(NO_WISHES)],
)
def test_each_form_of_wish(text, explicit):
    assert [one.explicit for one in detect(Message(text, "first"))] == explicit


@pytest.mark.parametrize("text", each(NO_CORRECTIONS))
def test_an_excuse_or_a_question_of_fact_after_an_interrupt_corrects_nothing(text):
    assert detect(Message(text, "after_interrupt")) == []


HALTS = """
    Stop running the preview server | Please stop watching the logs | Ok, stop polling now, thanks | Kill the dev server
    You can stop waiting for CI | Stop running `npm start`, I have seen enough | Stop working on this for today
    Stop testing. We're done here. | Stop serving the docs on port 8000 | 開発サーバーを止めてください
"""
NO_HALTS = """
    Stop mocking the server | Stop running the server as root | Stop running the build after every edit
    Stop running the whole test suite | Stop the server and use Docker instead | Stop polling in a tight loop
    Stop adding comments to every line, I have seen enough | Stop using Docker | Stop running scripts
"""


@pytest.mark.parametrize("position", ["after_reply", "after_interrupt"])
def test_ending_a_program_or_the_day_is_no_correction_and_ending_a_habit_is(position):
    assert [text for text in each(HALTS) if detect(Message(text, position))] == []
    assert [text for text in each(NO_HALTS) if not is_detected(Message(text, position))] == []


@pytest.mark.parametrize("words", each(EXCEPTIONS))
def test_each_form_of_exception(words):
    assert [one.temporary for one in detect(Message(f"Use tabs ({words})", "first"))] == [True]


def test_each_sentence_and_list_item_is_a_statement_of_its_own():
    found = detect(Message("Thanks. Use tabs, e.g. in `a. b`.\n- Avoid globals", "first"))
    assert [one.statement for one in found] == ["Use tabs, e.g. in `a. b`.", "Avoid globals"]


def test_a_transcripts_signals_have_their_lines_and_no_secret(project):
    transcript = project.transcript(0).call("Bash", "npm ci", f"{REJECTION} the user said:\npnpm, with {SECRET}", True)
    transcript.call("Edit", "a.py").prompt("[Request interrupted by user]").prompt("The tax goes in its own module")
    transcript.call("Read", "a.py").prompt("Now add a test").call("Edit", "b.py").prompt("Add a test for that")
    project.save(transcript)
    project.run()
    signals = project.rows("preference_signals")
    assert [(row["kind"], row["line"]) for row in signals] == [
        ("rejection", 3),
        ("course_correction", 7),
        ("afterthought", 13),
    ]
    assert signals[0]["statement"] == "pnpm, with ***API_KEY***"


def test_a_retrospections_signals_are_read_as_models_write_them_and_a_bad_one_costs_nothing_else(project):
    good = {
        "Type": "Course Correction",
        "cluster": "Judgement",
        "topic": "Plain Code",
        "statement": "Be plain",
        "explicit": "yes",
    }
    project.retrospect(0, preferenceSignals=[{"kind": "grumble", "statement": "Hm"}, good])
    (skipped,) = project.run().skipped
    assert "preference_signals[0]: kind" in skipped.reason
    assert [(row["name"], row["counter"]) for row in project.rows("preferences")] == [("lp:judgment:plain_code", 3)]


@pytest.mark.slow
def test_a_models_signal_must_cite_the_user_and_replaces_the_detectors(project):
    project.save(project.stumble(0).prompt("No, use git log instead"))
    signal = {
        "text": "Show commits with git log",
        "kind": "course_correction",
        "cluster": "defaults",
        "topic": "git log",
    }
    claims = [
        signal | {"events": ["e3"], "explicit": True},
        signal | {"events": ["e1"]},
        signal | {"events": ["e3"], "kind": "x"},
    ]
    with mock_api() as api:
        api.script = [Reply(json.dumps({"preference_signals": claims}))]
        project.set_policy(f"reflection: {{analyst: api, base_url: '{api.address('anthropic')}'}}")
        project.run()
    assert [(row["origin"], row["line"]) for row in project.rows("preference_signals")] == [("model", 6)]
    assert [(row["name"], row["counter"]) for row in project.rows("preferences")] == [("lp:defaults:git_log", 1)]


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("ok, can you always update docs/CHANGELOG.md?", "Always update the CHANGELOG file in docs."),
        ("Never deploy after 17:00 or use #333", "Never deploy after 17:00 or use #333."),
        ("Squash commits as in PR #412 on 2026-01-05", "Squash commits."),
        ("Please use Node.js 20, as said at 10:30", "Use Node.js 20, as said."),
    ],
)
def test_a_statement_is_free_of_file_names_ids_and_times(said, rule):
    assert as_a_rule(said) == rule


def test_precision_on_the_held_out_real_prompts(data):
    found = [is_signal for message, is_signal in real_messages(data, "test") if is_detected(message)]
    assert len(found) >= 10
    assert sum(found) / len(found) >= 0.8
