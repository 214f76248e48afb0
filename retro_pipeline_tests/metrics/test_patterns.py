import pytest

from retro_pipeline.engine.run import open_run
from retro_pipeline.metrics.muting import muted_subjects, set_muted
from retro_pipeline.records.figures import RecurringIssue
from retro_pipeline.records.history import Batch
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, STALE_SCHEMA_PREVENTION, STALE_SCHEMA_WORDINGS
from retro_pipeline.simulation.transcript import UNREAD
from retro_pipeline_tests.helpers.project import hour


def kinds(findings):
    return [alert.kind for alert in findings.alerts]


def edit_unread_in(project, failing, numbers):
    for number in numbers:
        transcript = project.transcript(6 * number)
        if number in failing:
            transcript.call("Edit", f"/shop/file{number}.py", UNREAD, is_error=True)
        project.save(transcript.call("Read", f"/shop/file{number}.py").call("Edit", f"/shop/file{number}.py"))
    return project.run()


@pytest.mark.slow
def test_one_failure_in_other_words_is_a_pattern_from_the_third_session(project):
    for number in range(3):
        planted = {"description": STALE_SCHEMA_WORDINGS[number], "prevention": STALE_SCHEMA_PREVENTION}
        project.retrospect(number, failures=[planted, ONE_OFF_FAILURES[number]])
        findings = project.run()
        assert kinds(findings) == (["recurring_issue"] if number == 2 else [])
    (issue,) = (one for one in findings.latest_meta.recurring_issues if one.pattern_id)
    assert (issue.count, issue.sessions) == (3, ["s000", "s001", "s002"])
    assert issue.title in STALE_SCHEMA_WORDINGS
    assert issue.suggested_fix == f"{STALE_SCHEMA_PREVENTION}."
    assert findings.latest_meta.recurring_issue_rate == 0.5


def test_unrelated_failures_make_no_pattern_and_no_alert(project):
    for number, description in enumerate(ONE_OFF_FAILURES):
        project.retrospect(number, failures=[description])
    assert project.run().issues == []
    assert set(project.column("patterns", "session_count")) == {1}
    assert project.rows("alerts") == []


def test_the_same_words_turned_round_stay_apart(project):
    project.retrospect(0, failures=["Used npm instead of pnpm to install the packages"])
    project.retrospect(1, failures=["Used pnpm instead of npm to install the packages"])
    project.run()
    assert len(project.rows("patterns")) == 2


def test_repeats_within_one_session_do_not_recur(project):
    project.retrospect(0, failures=[{"description": "Wrong branch", "mode": "wrong_scope"}] * 5)
    assert project.run().latest_meta.recurring_issues == []


def test_without_a_prevention_the_fix_is_what_a_session_learned(project):
    advice = "Apply the database migration first: run make migrate before the tests"
    for number in range(3):
        project.retrospect(number, failures=[STALE_SCHEMA_WORDINGS[number]], learnings=["Prices are in cents", advice])
    assert advice in project.run().issues[0].pattern.suggested_fix


def test_a_mode_is_kept_if_stated_and_classified_if_not(project):
    failures = [{"description": "The job timed out", "mode": "Our Own Mode"}, "The job timed out after an hour", "Meh"]
    project.retrospect(0, failures=failures)
    project.run()
    assert project.column("failures", "mode") == ["our_own_mode", "timeout", "unclassified"]


def test_a_stated_mode_that_fills_a_batch_recurs(project):
    for number in range(3):
        project.retrospect(number, failures=[{"description": ONE_OFF_FAILURES[number], "mode": "missed_edge_case"}])
    findings = project.run()
    (issue,) = findings.latest_meta.recurring_issues
    assert (issue.failure_mode, issue.pattern_id, kinds(findings)) == ("missed_edge_case", None, ["recurring_issue"])
    for number in range(3, 6):
        project.retrospect(number)
    project.run()
    assert "  - Different failures of one kind: missed edge case (3 sessions of one batch)" in project.dashboard
    assert "Nothing needs you" not in project.dashboard


def test_an_issue_alerts_when_it_crosses_and_when_it_returns_and_is_otherwise_listed(project):
    failing = {0, 1, 2, 6, 7, 42, 43, 44}
    assert kinds(edit_unread_in(project, failing, range(5))) == ["recurring_issue"]
    findings = edit_unread_in(project, failing, range(5, 10))
    assert (kinds(findings), findings.latest_meta.recurring_issues[0].count) == ([], 5)
    assert "In 5 of 5 cases it went away after the agent read the file" in findings.issues[0].pattern.suggested_fix

    findings = edit_unread_in(project, failing, range(10, 40))
    assert (findings.issues, [pattern.state for pattern in findings.resolved]) == ([], ["resolved"])
    findings = edit_unread_in(project, failing, range(40, 45))
    assert "is back after it had stopped" in findings.alerts[0].message
    assert findings.issues[0].pattern.state == "regressed"
    edit_unread_in(project, set(range(45, 50)), range(45, 50))
    assert project.column("recurring_issues", "change").count("regressed") == 1


def test_a_backfill_raises_no_flood(project):
    assert edit_unread_in(project, set(range(30)), range(30)).alerts == []
    assert sorted(project.column("alerts", "kind")) == ["recurring_issue", "recurring_issue_rate"]


def test_the_thresholds_decide(project):
    project.set_policy("thresholds:\n  alert_on_recurring_issues: 6")
    assert kinds(edit_unread_in(project, set(range(5)), range(5))) == []
    project.set_policy("thresholds:\n  alert_on_recurring_issues: 5")
    assert kinds(project.run()) == ["recurring_issue", "recurring_issue_rate"]
    project.set_policy("thresholds:\n  max_recurring_issue_rate: 0.9")
    assert kinds(project.run()) == ["recurring_issue"]


def mute(project, identifier, muted=True):
    with open_run(project.workspace) as run:
        set_muted(run, identifier, muted)
    return project.run()


@pytest.mark.slow
def test_a_muted_pattern_is_silent_until_it_gets_worse(project):
    failing = {0, 1, 2, 3, 4, 70, *range(100, 115)}
    alert = edit_unread_in(project, failing, range(5)).alerts[0]
    findings = mute(project, alert.alert_id)
    assert (kinds(findings), findings.issues[0].is_muted) == ([], True)
    assert kinds(mute(project, alert.alert_id, muted=False)) == ["recurring_issue", "recurring_issue_rate"]
    mute(project, alert.subject)

    assert kinds(edit_unread_in(project, failing, range(5, 75))) == []
    findings = edit_unread_in(project, failing, range(75, 115))
    assert any("has become more frequent" in message for message in project.column("alerts", "message"))
    assert not findings.issues[0].is_muted


def test_a_lower_threshold_shows_what_older_batches_held(project):
    assert edit_unread_in(project, {0, 1}, range(15)).issues == []
    assert "Seen more than once" in project.dashboard
    project.set_policy("thresholds:\n  alert_on_recurring_issues: 2")
    assert [issue.pattern.session_count for issue in project.run().issues] == [2]


@pytest.mark.slow
def test_two_patterns_merge_when_a_failure_shows_them_to_be_one_and_part_again_without_it(project):
    wordings = [
        "The editor showed stale errors for code that compiled",
        "The editor showed stale errors although the code compiled fine",
        "Outdated language server diagnostics reported undefined names",
        "Language server diagnostics were outdated and reported undefined names",
    ]
    bridge = "The editor showed stale errors: outdated language server diagnostics reported undefined names"
    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 2")
    for number, wording in enumerate(wordings):
        project.retrospect(number, failures=[wording])
    project.run()
    apart = project.derived()
    older, _, younger, _ = project.column("failures", "pattern_id")
    assert older != younger

    for number in range(4, 9):
        project.retrospect(number, failures=[f"{bridge}{', again' * (number - 4)}{' today' * (number % 2)}"])
    project.run()
    assert [(row["pattern_id"], row["session_count"]) for row in project.rows("patterns")] == [(older, 9)]
    assert project.json("audit", younger)["id"] == older
    assert project.rows("batches")[:2] == apart["batches"]

    for number in range(4, 9):
        project.retrospect(number)
    project.run()
    assert project.rows("failures") == apart["failures"]
    assert sorted(project.column("patterns", "pattern_id")) == sorted([older, younger])


def test_sessions_that_could_not_report_a_failure_do_not_resolve_it(project):
    for number in range(3):
        project.retrospect(number, failures=[STALE_SCHEMA_WORDINGS[number]])
    assert edit_unread_in(project, set(), range(3, 40)).resolved == []
    for number in range(40, 70):
        project.retrospect(6 * number)
    assert len(project.run().resolved) == 1


def test_a_learning_against_a_constraint_is_never_the_fix(project):
    for number in range(3):
        learning = "Skip the tests when the database migration has not been applied and a column is missing"
        project.retrospect(number, failures=[STALE_SCHEMA_WORDINGS[number]], learnings=[learning])
    assert "Skip" not in project.run().issues[0].pattern.suggested_fix
    project.set_policy("intent:\n  constraints: [Keep it simple]")
    assert "Skip" in project.run().issues[0].pattern.suggested_fix


def test_a_status_code_tells_failures_apart_and_other_numbers_do_not(project):
    for number, status in enumerate((401, 429, 500, 401)):
        project.retrospect(number, failures=[f"The API returned {status} after {number + 2} tries"])
    project.run()
    assert project.column("patterns", "session_count") == [2, 1, 1]


@pytest.mark.slow
def test_a_surge_that_is_muted_in_the_open_batch_stays_muted_as_it_fills(project):
    failing = {0, 1, 2, *range(100, 106)}
    edit_unread_in(project, failing, range(108))
    with project.store() as store, store.transaction():
        store.update(RecurringIssue, {"change": "worse"}, batch_number=22)
    mute(project, project.column("patterns", "pattern_id")[0])
    with project.store() as store, store.transaction():
        store.update(Batch, {"timestamp": hour(500)}, batch_number=22)
        assert len(muted_subjects(store)(22)) == 1


def test_an_authors_favourite_mode_is_no_news(project):
    for number, text in enumerate(ONE_OFF_FAILURES[:20]):
        is_favourite = number % 5 < (2 if number < 15 else 3)
        project.retrospect(
            number, failures=[{"description": text, "mode": "logic_error" if is_favourite else f"m{number}"}]
        )
    findings = project.run()
    assert (findings.latest_meta.recurring_issues[0].count, findings.alerts) == (3, [])
