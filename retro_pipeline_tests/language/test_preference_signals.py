"""Finding preference signals: in transcripts, in retrospections, and with a model."""

import json

import pytest

from benchmarks.quality.signals import is_detected, message_at, real_messages
from retro_pipeline.language.preference_signals import Message, detect
from retro_pipeline.language.preference_wording import as_a_rule
from retro_pipeline.simulation.transcript import REJECTION
from retro_pipeline_tests.helpers.model_mock import SECRET, Reply, mock_api


@pytest.mark.parametrize(
    ("position", "agent_said", "text", "kind"),
    [
        ("after_reply", "Done.", "No, that's wrong, use a switch instead of that chain of ifs", "course_correction"),
        ("after_reply", "Done.", "Revert that, I didn't ask for a new layout", "rejection"),
        ("after_reply", "Done.", "You forgot the changelog", "afterthought"),
        ("after_reply", "実装しました。", "ドキュメントの更新が抜けてます", "afterthought"),
        ("after_interrupt", "", "The helper belongs in the cart module", "course_correction"),
        ("refusal", "", "No, don't deploy by hand, we deploy from CI", "rejection"),
        ("after_reply", "Shall I add a cache?", "no", None),
        ("after_reply", "Redis or files?", "No, use files instead", None),
        ("after_reply", "キャッシュを追加しますか？", "いいえ", None),
        ("after_reply", "It is running.", "stop the server", None),
        ("after_reply", "起動しました。", "サーバーを止めて", None),
        ("first", "", "Return a list instead of a tuple", None),
        ("refusal", "", "sorry, continue", None),
        ("after_interrupt", "", "How long will this take?", None),
        ("after_reply", "Done.", "It still crashes when the cart is empty", None),
        ("after_reply", "Done.", "It failed:\n```\nuse --force instead\n```", None),
    ],
)
def test_corrections_are_the_pushback_that_tells_how_to_work(position, agent_said, text, kind):
    assert [one.kind for one in detect(message_at(text, position, agent_said))] == [kind] * bool(kind)


@pytest.mark.parametrize(
    ("text", "explicit", "temporary"),
    [
        ("Never push to main.", [True], [False]),
        ("コミットの前に必ずテストを実行して", [True], [False]),
        ("This time use npm instead of pnpm", [False], [True]),
        ("今回はpnpmを使って", [False], [True]),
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
    found = detect(Message(text))
    assert ([one.explicit for one in found], [one.temporary for one in found]) == (explicit, temporary)


# One wording for each form that the detector knows, and which no other form would catch.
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
    I hit that by accident | I accidentally stopped you | A misclick | My bad | Ok, carry on
    押し間違いです | 誤って止めた | 間違えて止めた | 間違えました | 私のミスです | 再開して | 続けて | そのまま進めて
    Where is the log? | ログはどこ?
"""
EXCEPTIONS = "this time | for now | just this once | here only | for this one | 今回 | 今だけ | 今は | 一旦 | いったん"


def each(wordings):
    return [one.strip() for line in wordings.strip().splitlines() for one in line.split("|")]


@pytest.mark.parametrize(
    ("text", "explicit"),
    [(one, [True]) for one in each(DECLARATIONS)]
    + [(one, [False]) for one in each(INSTRUCTIONS)]
    + [(one, []) for one in each(NO_WISHES)],
)
def test_each_form_of_wish(text, explicit):
    assert [one.explicit for one in detect(Message(text))] == explicit


@pytest.mark.parametrize("text", each(NO_CORRECTIONS))
def test_an_excuse_or_a_question_of_fact_after_an_interrupt_corrects_nothing(text):
    assert detect(message_at(text, "after_interrupt")) == []


HALTS = """
    Stop running the preview server | Please stop watching the logs | Ok, stop polling now, thanks | Kill the dev server
    You can stop waiting for CI | Stop running `npm start`, I have seen enough | Stop working on this for today
    Stop testing. We're done here. | Stop serving the docs on port 8000 | 開発サーバーを止めてください
"""


def test_ending_a_program_or_the_day_is_seldom_taken_for_a_correction():
    assert len([text for text in each(HALTS) if detect(message_at(text, "after_reply"))]) <= 1


@pytest.mark.parametrize("words", each(EXCEPTIONS))
def test_each_form_of_exception(words):
    assert [one.temporary for one in detect(Message(f"Use tabs ({words})"))] == [True]


def test_each_sentence_and_list_item_is_a_statement_of_its_own():
    found = detect(Message("Thanks. Use tabs, e.g. in `a. b`.\n- Avoid globals"))
    assert [one.statement for one in found] == ["Use tabs, e.g. in `a. b`.", "Avoid globals"]


def test_a_transcripts_signals_have_their_lines_and_no_secret(project):
    refusal = f"No, use pnpm instead, with {SECRET}"
    transcript = project.transcript(0).call("Bash", "npm ci", f"{REJECTION} the user said:\n{refusal}", True)
    transcript.call("Edit", "a.py").prompt("[Request interrupted by user]").prompt("The tax goes in its own module")
    transcript.call("Read", "a.py").prompt("Now add a test").call("Edit", "b.py").prompt("You forgot the test")
    project.save(transcript)
    project.run()
    signals = project.rows("preference_signals")
    assert [(row["kind"], row["line"]) for row in signals] == [
        ("rejection", 3),
        ("course_correction", 7),
        ("afterthought", 13),
    ]
    assert signals[0]["statement"] == "No, use pnpm instead, with ***API_KEY***"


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
