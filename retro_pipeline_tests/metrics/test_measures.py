"""Pushback, repeated asks, cost and claims, from transcripts to tables and the first screen."""

import json
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from retro_pipeline.core.errors import RetroError
from retro_pipeline.history.evidence.prices import price_of
from retro_pipeline.integrations.team.sharing import share_sessions
from retro_pipeline.language.asks import ask_in, things_named
from retro_pipeline.records.events import ModelUsage
from retro_pipeline.reports.audit import Auditor
from retro_pipeline.reports.queries.measures import reads_well
from retro_pipeline.reports.verdict import answers
from retro_pipeline.simulation.transcript import REJECTION, UNREAD, Transcript
from retro_pipeline_tests.helpers.project import hour, up_to
from retro_pipeline_tests.helpers.talks import CENTS, GO_ON, NO_TEST, talk

A_REPLY = 0.01  # dollars: 1,000 tokens read at $5 a million, and 200 written at $25


def test_each_follow_up_has_its_estimate_and_the_cost_of_its_answer(project):
    transcript = talk(project, 0, GO_ON, NO_TEST)
    project.save(transcript.call("Bash", "git push", f"{REJECTION} the user said:\nNo, that's the wrong branch", True))
    project.run(up_to("pushback"), offline=True)
    rows = project.rows("pushback")
    assert [(row["line"], row["is_pushback"]) for row in rows] == [(8, False), (15, True), (23, True)]
    assert [(row["kind"], row["theme"]) for row in rows[:2]] == [(None, None), ("omission", "incomplete")]
    assert (rows[0]["tool_calls"], rows[0]["minutes"], rows[0]["cost_usd"]) == (2, 2.33, 4 * A_REPLY)
    (session,) = project.rows("sessions")
    assert (session["follow_ups"], session["pushbacks"], session["cost_usd"]) == (3, 2, 13 * A_REPLY)
    assert session["expected_pushbacks"] == pytest.approx(sum(row["probability"] for row in rows))


@pytest.mark.parametrize("model", ["claude-opus-4-5-20251101", "claude-sonnet-4-5", "gpt-5.4", "gpt-5-codex"])
@pytest.mark.parametrize("cached", [10_000, 400_000])
def test_a_reply_costs_what_the_price_list_says(model, cached):
    at = datetime(2026, 2, 1, tzinfo=UTC)
    tokens = {"output_tokens": 700, "cache_read_tokens": cached, "cache_write_tokens": 3000}
    listed = calc_price(Usage(input_tokens=50 + cached + 3000, **tokens), model, genai_request_timestamp=at)
    reply = ModelUsage(number=1, model=model, at=at, line=1, input_tokens=50, **tokens)
    assert price_of(reply) == pytest.approx(float(listed.total_price))


def test_an_unknown_model_has_tokens_and_no_price_until_the_policy_gives_one(project):
    mixed = talk(project, 0)
    mixed.model = "house-model"
    project.save(mixed.reply("One more thing."))
    project.run(up_to("costs"), offline=True)
    assert [(row["model"], row["output_tokens"], row["cost_usd"]) for row in project.rows("costs")] == [
        ("claude-opus-4-5", 800, 4 * A_REPLY),
        ("house-model", 200, None),
    ]
    assert project.column("sessions", "cost_usd") == [None]
    project.set_policy(
        "prices:\n  models:\n    house-model: {Input: $1, output: '5', cache-read: 1}\n"
        "    house.model: {input: 1, output: 1}"
    )
    project.run(up_to("costs"), offline=True)
    assert project.column("sessions", "cost_usd") == [0.042]
    assert [one.split()[0] for one in project.run(offline=True).policy_warnings] == ["prices.models.house.model"]
    assert "1,000 input, 200 output, 0 cache-read and 0 cache-write tokens" in project.retro("audit", "cost").stdout
    project.set_policy("prices:\n  models:\n    house-model: {input: -1, output: 5}")
    with pytest.raises(RetroError, match=r"line 2: prices\.models\.house-model\.input"):
        project.run(up_to("costs"), offline=True)


@pytest.mark.parametrize(
    ("text", "kind", "name"),
    [
        ("can we add a test?", "omission", "tests_with_changes"),
        ("テストは?", "omission", "tests_with_changes"),
        ("remove the test that you also added", "correction", None),
        ("the integration tests are failing", "failure_report", "run_tests_unasked"),
        ("lint is red", "failure_report", "lint_unasked"),
        ("You missed the README again", "omission", "docs_with_changes"),
        ("read the docs, that option does not exist", "correction", None),
        ("we already have a helper for that", "correction", "reuse_existing_code"),
        ("drop the fallback", "correction", "no_needless_fallbacks"),
        ("wrong branch", "correction", "right_branch"),
        ("I didn't ask for that", "correction", "only_what_was_asked"),
        ("it still shows the old total", "failure_report", "fix_that_holds"),
        ("The bot says that the lock is never released", "review_finding", "review_findings"),
        ("make the button blue", "correction", None),
        ("we don't need a test for the old importer", "correction", None),
        ("do not run the tests now, they take too long", "correction", None),
        ("no need to update the docs for this", "correction", None),
        ("don't run the build, but add a test for the cart", "omission", "tests_with_changes"),
    ],
)
def test_common_asks_are_named(text, kind, name):
    assert getattr(ask_in(text, kind), "name", None) == name


def test_what_a_turn_sets_off_is_kept_as_its_subject():
    assert things_named('`make ci` fails, and so does "make ci"; see @../docs/README.md') == [
        "make ci",
        "docs/README.md",
    ]


def asks(project):
    return {row["title"]: row for row in project.rows("patterns") if row["is_convincing"] and row["turns"]}


def test_the_first_screen_leads_with_repeated_asks_and_folds_the_slips(project):
    for number in range(3):
        transcript = talk(project, 3 * number, NO_TEST, GO_ON, CENTS)
        transcript.call("Edit", "tax.py", UNREAD, is_error=True).call("Read", "tax.py")
        project.save(transcript.edit(f"{project.root}/tax.py", "rate = rate_of(country)").reply("All tests pass."))
    progress, mistakes, *_ = answers(project.run())
    found = asks(project)
    assert {title: (row["turns"], row["session_count"]) for title, row in found.items()} == {
        "Leaves out tests until you ask": (3, 3),
        f"Has to be told: {CENTS[0][:-1]}": (3, 3),
    }
    assert found["Leaves out tests until you ask"]["cost_usd"] == 12 * A_REPLY
    assert {item.text for item in mistakes.items} == {*found}
    assert f"“{NO_TEST[0]}”" in [item.quote for item in mistakes.items] and all(one.action for one in mistakes.items)
    assert mistakes.rest.startswith("Slips that it mends by itself: 3 times")
    pushback, _, cost, claims = progress.items
    assert (pushback.text[:15], cost.text[:25]) == ("Pushback: about", "Cost: $0.60 at list price")
    assert "3 of the 3 times" in claims.text and "Success" not in progress.text
    assert {(row["text"], row["reason"]) for row in project.rows("unbacked_claims")} == {
        ("All tests pass.", "edited_since")
    }
    assert set(project.rows("batches")[-1]["measures"]) == {"pushback", "cost", "unbacked_claims", "friction"}
    with project.store() as store:
        auditor = Auditor(project.workspace, store)
        told = [one.text for one in auditor.follow("pushback").evidence if one.kind == "pushback"]
        assert len(told) == 6 and any(NO_TEST[0] in text for text in told)
        assert [one.kind for one in auditor.follow("Unbacked claims").evidence][:3] == [
            "session",
            "claim",
            "verification",
        ]
        assert auditor.follow("kept-code").summary == "No analysed session has it."


def test_an_ask_in_three_windows_at_once_is_said_once(project):
    for number in range(3):
        transcript = talk(project, 0, NO_TEST)
        text = json.dumps(transcript.records).replace("s000", f"s00{number}")
        transcript.session_id, transcript.records = f"s00{number}", json.loads(text)
        project.save(transcript)
    project.run(up_to("patterns"), offline=True)
    assert project.column("patterns", "session_count") == [3] and not asks(project)


def test_counts_outlive_the_words_and_reach_a_team_without_them(project, tmp_path):
    failing = ("It still fails with zebra errors.", "Sorry, my fix was wrong. Let me look again.")
    transcript = talk(project, 0, failing).edit(f"{project.root}/tax.py", "rate = rate_of(country)")
    project.save(transcript.reply("The zebra tests are fine, and all tests pass."))
    steps = up_to("pushback", "unbacked_claims", "failures")
    project.run(steps, offline=True)
    assert "zebra" in json.dumps([project.rows("failures"), project.rows("unbacked_claims")])
    with project.store() as store:
        share_sessions(store, tmp_path / "inbox", "shop")
    (shared,) = (path.read_text() for path in (tmp_path / "inbox").rglob("*.json"))
    assert "zebra" not in shared and '"pushbacks": 1' in shared and '"unbacked_claims": 1' in shared
    before = project.rows("pushback")
    project.set_policy("history: {keep_texts: false}")
    project.run(steps, offline=True)
    assert project.rows("pushback") == before and project.column("unbacked_claims", "text") == [""]
    assert "zebra" not in json.dumps(project.tables())


@pytest.mark.parametrize(("start", "opening"), [(0, "Yes."), (30, "It has come out of a bad patch")])
def test_a_rise_that_only_undoes_a_fall_is_no_progress(project, start, opening):
    for number in range(start + 70):
        project.retrospect(number, outcome="failure" if start <= number < start + 35 else "success")
    assert answers(project.run())[0].text.startswith(opening)


def test_an_ask_is_not_resolved_by_sessions_in_which_no_one_answered(project):
    for number in range(40):
        project.save(talk(project, 3 * number, *[NO_TEST] * (number < 8)))
    project.run(up_to("patterns"), offline=True)
    assert [row["state"] for row in project.rows("patterns") if row["turns"]] == ["new"]


def test_sessions_without_a_prompt_make_no_change_of_model(project):
    for number in range(18):
        transcript = Transcript(f"s{number}", hour(number), str(project.root), model=f"model-{number // 6}")
        project.save((transcript.prompt("Add tax") if number < 12 else transcript).call("Read", "a.py").reply("Done."))
    project.run(up_to("model_changes"), offline=True)
    assert (len(project.rows("sessions")), project.column("model_changes", "new_model")) == (18, ["model-1"])


def test_typed_words_are_a_better_quote_than_a_pasted_command():
    pasted, typed = "$ go run ./cmd/sync --all --stats https://example.com/a.git", "CI is red"
    assert reads_well(pasted) < reads_well(typed) < reads_well("The build is red again, since you left out a file")


def test_a_command_after_a_sentence_without_spaces_leaves_it_a_good_quote():
    said = "改完之後翻頁又壞了，滑到最後一頁的時候畫面會直接跳回第一頁，請再看一下。"
    assert reads_well(f"{said} /debug") == reads_well(said) > reads_well(said * 5)
