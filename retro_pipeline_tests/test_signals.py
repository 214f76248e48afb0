"""Finding preference signals: in transcripts, in retrospections, and with a model."""

import json

import pytest

from benchmarks.quality.signals import is_detected, real_messages
from retro_pipeline.analysis.preferences.detection import Message, detect
from retro_pipeline.analysis.preferences.wording import as_a_rule
from retro_pipeline.simulation.transcript import REJECTION
from retro_pipeline_tests.model_mock import SECRET, Reply, mock_api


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
