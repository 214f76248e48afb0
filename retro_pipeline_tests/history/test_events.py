"""Stored events: they outlive their files, follow a file that grows, and obey the policy and `forget`."""

import random

import pytest
import zstandard

from retro_pipeline.api.forgetting import forget
from retro_pipeline.core.diagnosis.signatures import Diagnosis
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.engine.run import open_run
from retro_pipeline.history.evidence import failures
from retro_pipeline.records.events import EVENT_TABLES
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline.sources.agents.claude_code.reader import TranscriptReader
from retro_pipeline_tests.helpers.contents import contents
from retro_pipeline_tests.helpers.project import FIX, Project, hour, run_with_higher_versions, up_to

EVENTS = [table.table_name for table in EVENT_TABLES]
WORDS = ("marmalade", "quince_total", "gooseberry", "tangerine")


def wordy(project, number=0):
    """A session with one of WORDS in each of a prompt, an edit, an output and a reply."""
    transcript = project.transcript(number).prompt("From now on, always spell marmalade in full.")
    edit = {"file_path": f"{project.root}/cart.py", "old_string": "a = 1", "new_string": "quince_total = 2"}
    transcript.add("assistant", [{"type": "tool_use", "id": f"e{number}", "name": "Edit", "input": edit}])
    transcript.add("user", [{"type": "tool_result", "tool_use_id": f"e{number}", "content": "Updated."}])
    transcript.call("Bash", "pytest", "Exit code 1\nFAILED test_cart.py::test_gooseberry\n1 failed", is_error=True)
    return transcript.add("assistant", "The tangerine test still fails.")


def words_stored(project):
    everything = contents(project.workspace.database)
    return [word for word in WORDS if word.encode() in everything]


def test_everything_is_derived_again_without_the_transcripts(project):
    paths = [project.save(project.stumble(number)) for number in range(4)] + [project.save(wordy(project, 5))]
    project.run(offline=True)
    before = project.derived() | {"reflections": project.rows("reflections")}
    for path in paths:
        path.unlink()
    run_with_higher_versions(project)
    assert project.derived() | {"reflections": project.rows("reflections")} == before
    assert FIX in project.column("learnings", "insight")


def test_a_changed_detector_reaches_a_session_whose_transcript_is_gone(project, monkeypatch):
    path = project.save(project.stumble(0))
    project.run(offline=True)
    path.unlink()
    monkeypatch.setattr(failures, "diagnose_call", lambda *_, **__: Diagnosis("new_kind", "A new kind", "as now seen"))
    run_with_higher_versions(project, ["transcript_evidence"])
    assert project.column("failures", "signature") == ["new_kind"]
    assert FIX not in project.column("learnings", "insight")


def test_a_file_that_grew_is_read_from_where_the_last_run_stopped(project, monkeypatch):
    transcript, lines, read = wordy(project), [], TranscriptReader.read
    project.save(transcript)
    project.run(up_to("sessions"))
    monkeypatch.setattr(TranscriptReader, "read", lambda self, one, log: lines.append(log.line) or read(self, one, log))
    project.save(transcript.run_tests(passed=True))
    project.run(up_to("sessions"))
    assert (lines, project.column("sessions", "outcome")) == ([8, 9], ["success"])

    lines.clear()
    transcript.records[0]["message"]["content"] = "Do the work, number 0"
    project.save(transcript.prompt("Thanks"))
    project.run(up_to("sessions"))
    assert (lines, project.column("sessions", "intent")) == ([*range(1, 11)], ["Do the work, number 0"])


def test_a_record_that_a_grown_file_repeats_counts_once(project):
    transcript = project.transcript(0)
    for number in range(12):
        transcript.call("Read", f"{number}.py", "No such thing", is_error=True)
    project.save(transcript)
    project.run(up_to("sessions"))
    transcript.records += transcript.records[:5]
    project.save(transcript)
    project.run(up_to("sessions"))
    assert [(row["prompts"], row["tool_calls"], row["tool_errors"]) for row in project.rows("sessions")] == [
        (1, 12, 12)
    ]


@pytest.mark.slow
def test_real_transcripts_that_grow_by_random_pieces_give_the_same_events(data, tmp_path):
    real = [*(data / "transcripts/claude-one-project").rglob("*.jsonl"), *(data / "transcripts/codex").rglob("*.jsonl")]
    chance, folder = random.Random(1), claude_projects() / "any"
    folder.mkdir(parents=True)
    cuts = {path: sorted(chance.randrange(path.stat().st_size + 1) for _ in range(4)) for path in real}
    grown, whole = (Project(tmp_path / name, all_projects=True) for name in ("grown", "whole"))
    for step in range(5):
        for path in real:
            (folder / path.name).write_bytes(path.read_bytes()[: [*cuts[path], None][step]])
        grown.run(up_to("failures"))
    whole.run(up_to("failures"))
    for table in (*EVENTS, "sessions", "failures"):
        assert grown.rows(table) == whole.rows(table) != [], table


def test_a_transcript_that_is_compressed_later_is_the_same_file(project):
    path = project.save(wordy(project))
    project.run(up_to("sessions"))
    path.with_name(f"{path.name}.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    project.run(up_to("sessions"))
    assert [(row["session_id"], row["tool_calls"]) for row in project.rows("sessions")] == [("s000", 2)]
    assert {one.rpartition("/")[2] for one in project.column("tool_calls", "path")} == {"s000.jsonl.zst"}


def test_a_damaged_compressed_file_is_named_with_its_cause(project):
    project.save(project.transcript(0)).with_name("cut.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd" + b"\xff" * 40)
    everything = Project(project.root.with_name("all"), all_projects=True)
    assert ["cannot be decompressed" in one.reason for one in everything.run(up_to("sessions")).skipped] == [True]


def test_forget_takes_the_events(project):
    project.save(wordy(project))
    project.save(project.transcript(1).call("Read", "a.py"))
    project.run(offline=True)
    assert words_stored(project) == list(WORDS)
    with open_run(project.workspace) as run:
        forget(run, "s000")
    project.run(offline=True)
    assert {id_ for table in EVENTS for id_ in project.column(table, "session_id")} == {"s001"}
    assert words_stored(project) == []


def figures(project):
    names = ("outcome", "verification", "prompts", "tool_calls", "tool_errors", "output_tokens")
    sessions = [[row[name] for name in names] for row in project.rows("sessions")]
    edits = [(row["file"], row["lines_added"]) for row in project.rows("file_edits")]
    return sessions, edits, project.column("failures", "signature"), project.column("check_runs", "verdict")


FIGURES = [["failure", "failed", 2, 2, 1, 150]], [("cart.py", 1)], ["abandoned_check"], ["tests_failed"]


def test_with_texts_off_no_word_is_stored_and_the_counts_are(project):
    project.set_policy("history:\n  keep_texts: false\n")
    transcript = wordy(project)
    project.save(transcript)
    project.run(offline=True)
    assert (words_stored(project), figures(project)) == ([], FIGURES)
    project.save(transcript.run_tests(passed=True))
    project.run(offline=True)
    assert (words_stored(project), project.column("sessions", "outcome")) == ([], ["success"])

    project.set_policy("history:\n  keep_texts: true\n")
    project.run(offline=True)
    assert words_stored(project) == list(WORDS)


def test_texts_go_when_their_time_is_up_and_the_conclusions_stay(project):
    project.set_policy("history:\n  keep_texts_days: 2\n")
    path = project.save(wordy(project))
    project.run(now=hour(47), offline=True)
    assert words_stored(project) == list(WORDS)
    path.unlink()
    project.run(now=hour(49), offline=True)
    assert (words_stored(project), figures(project)) == ([], FIGURES)
    run_with_higher_versions(project)
    assert figures(project) == FIGURES


def test_a_file_that_is_cut_in_a_line_keeps_its_events(project):
    path = project.save(wordy(project))
    project.run(up_to("sessions"))
    path.write_bytes(path.read_bytes()[:700])
    (skipped,) = project.run(up_to("sessions")).skipped
    assert ("shorter than it was" in skipped.reason, project.column("sessions", "outcome")) == (True, ["failure"])


@pytest.mark.parametrize(("helper_passes", "outcome"), [(False, "failure"), (True, "success")])
def test_the_ending_is_that_of_all_a_sessions_transcripts(project, helper_passes, outcome):
    parent = project.transcript(0).call("Edit", "/shop/a.py").run_tests(passed=not helper_passes)
    helper = Transcript("agent-a", hour(0.1)).prompt("Go on").call("Edit", "/shop/b.py").run_tests(helper_passes)
    for record in helper.records:
        record |= {"isSidechain": True, "sessionId": "s000", "cwd": str(project.root)}
    helper.write(project.save(parent).parent)
    project.run(up_to("failures"))
    assert project.column("sessions", "outcome") == [outcome]
    abandoned = [(row["path"].rpartition("/")[2], row["line"]) for row in project.rows("failures")]
    assert abandoned == ([] if helper_passes else [("agent-a.jsonl", 5)])


def test_a_session_that_goes_on_is_reflected_on_again_only_when_it_is_over(project):
    transcript = wordy(project)
    project.save(transcript)
    project.run(up_to("reflections"), now=hour(0.1))
    project.save(transcript.run_tests(passed=True))
    outcomes = []
    for now in (hour(0.2), hour(1)):
        project.run(up_to("reflections"), now=now)
        outcomes += [row["document"]["outcome"] for row in project.rows("reflections")]
    assert outcomes == ["failure", "success"]
