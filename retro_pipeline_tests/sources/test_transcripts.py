import json
import subprocess

import pytest

from retro_pipeline.core.workspace import claude_projects, retro_home
from retro_pipeline.simulation.transcript import REJECTION, Transcript
from retro_pipeline_tests.helpers.project import START, Project, hour, up_to
from retro_pipeline_tests.helpers.transcripts import judged


def counts(project, *names):
    project.run()
    (session,) = project.rows("sessions")
    return tuple(session[name] for name in names)


def test_a_reply_over_several_lines_counts_its_last_usage_once(project):
    transcript = project.transcript(0)
    for tokens in (3, 80):
        transcript.add("assistant", [{"type": "text", "text": "…"}])
        transcript.records[-1]["message"] |= {"id": "same", "usage": {"output_tokens": tokens}}
    transcript.add("assistant", "API error").records[-1]["message"]["model"] = "<synthetic>"
    project.save(transcript)
    assert counts(project, "output_tokens", "model") == (80, "example-model-1")


def test_only_what_a_person_typed_is_a_prompt(project):
    transcript = Transcript("s", hour(0), str(project.root))
    for text in (
        "Caveat: The messages below are local",
        "<local-command-stdout>ok",
        "<command-name>/clear</command-name>",
    ):
        transcript.prompt(text)
    transcript.add("user", "A skill's text", isMeta=True).add("user", "A summary", isCompactSummary=True)
    transcript.prompt("<ide_opened_file>a.py</ide_opened_file>Implement the following plan:\n# Plan: Faster search")
    transcript.add("attachment", None, attachment={"type": "queued_command", "prompt": "And add a test"})
    project.save(transcript)
    assert counts(project, "prompts", "intent") == (2, "Faster search")


def test_errors_rejections_and_interrupts_are_told_apart(project):
    transcript = project.transcript(0).call("Bash", "make", "Exit code 2\nError: no rule", is_error=True)
    transcript.call("Read", "a.py", "<tool_use_error>Cancelled: parallel tool call errored", is_error=True)
    transcript.call("Edit", "a.py", REJECTION, is_error=True).prompt("[Request interrupted by user for tool use]")
    transcript.call("Read", "b.py").prompt("[Request interrupted by user]")
    project.save(transcript)
    assert counts(project, "tool_calls", "tool_errors", "rejections", "interrupts") == (4, 1, 1, 1)


def test_idle_gaps_are_capped(project):
    transcript = project.transcript(0).add("assistant", "Done", timestamp=hour(500).isoformat())
    project.save(transcript.add("user", "A clock that ran backwards", timestamp=hour(400).isoformat()))
    assert counts(project, "active_minutes") == (5,)


@pytest.mark.parametrize("together", [True, False])
def test_a_resumed_session_does_not_count_what_it_repeats(project, together):
    first = project.transcript(1).call("Read", "a.py")
    resumed = Transcript("resumed", hour(2), str(project.root)).prompt("Go on with it").call("Read", "b.py")
    resumed.call("Read", "c.py").records[:0] = first.records
    project.save(resumed)
    if not together:
        project.run()
    project.save(first)
    project.run()
    assert [(row["session_id"], row["tool_calls"]) for row in project.rows("sessions")] == [("s001", 1), ("resumed", 2)]


def test_sub_agents_count_toward_their_parent_and_are_no_session_alone(project):
    folder = project.save(project.transcript(0).call("Read", "a.py")).parent
    for name, parent, place in (("a", "s000", folder), ("b", "s000", folder / "s000/subagents"), ("c", "gone", folder)):
        agent = Transcript(f"agent-{name}", hour(0), str(project.root)).prompt("Look around").call("Read", "b.py")
        for record in agent.records:
            record |= {"isSidechain": True, "sessionId": parent}
        agent.write(place)
    assert counts(project, "tool_calls", "prompts") == (3, 1)
    assert [one.reason for one in project.run().skipped] == ["a sub-agent whose session is not there"]


def test_a_half_written_line_is_reported_and_read_once_it_is_complete(project):
    path = project.save(project.transcript(0).call("Read", "a\u2028\ud800.py").call("Read", "b.py"))
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:3]) + lines[3][:40])
    assert counts(project, "tool_calls") == (1,)
    assert "line 4" in project.dashboard
    path.write_bytes(b"".join(lines))
    assert counts(project, "tool_calls") == (2,)
    assert "line 4" not in project.dashboard


def test_records_of_unknown_or_wrong_shape_do_no_harm(project):
    transcript = project.transcript(0).call("Read", "a.py")
    odd = [{"type": "future"}, {"type": "user", "message": None}, {"type": "assistant", "message": {"content": [1]}}]
    transcript.records += [*odd, {"type": "user", "timestamp": 5, "uuid": [], "message": {"content": {"a": 1}}}]
    project.save(transcript)
    assert counts(project, "tool_calls", "prompts") == (1, 1)


def test_sibling_projects_with_the_same_folder_name_are_kept_apart(tmp_path):
    projects = [Project(tmp_path / name) for name in ("東京", "大阪", "a_b", "a b")]
    for number, one in enumerate(projects):
        one.save(one.transcript(number))
    for number, one in enumerate(projects):
        assert counts(one, "session_id") == (f"s{number:03d}",)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.mark.slow
def test_work_in_a_worktree_belongs_to_the_main_checkout(project, tmp_path):
    git(project.root, "init")
    git(project.root, "commit", "--allow-empty", "-m", "Start")
    git(project.root, "worktree", "add", tmp_path / "feature")
    project.save(Transcript("in-worktree", hour(0), str(tmp_path / "feature")).prompt("Add the feature"))
    assert counts(project, "session_id") == ("in-worktree",)
    exported = project.retro("export", "sessions", "--project", tmp_path / "feature").stdout
    assert json.loads(exported)[0]["session_id"] == "in-worktree"


def test_all_projects_names_them_by_remote_folder_or_alias(project):
    git(project.root, "init")
    git(project.root, "remote", "add", "origin", "https://someone:secret@git.example/team/shop.git")
    project.save(project.transcript(0))
    project.retrospect(1)
    project.save(Transcript("b", hour(2), "/gone/blog/.claude/worktrees/x").prompt("Write a post"))
    everything = Project(retro_home(), all_projects=True)
    everything.run()
    assert everything.column("sessions", "project") == ["git.example/team/shop"] * 2 + ["/gone/blog"]
    assert not project.workspace.state.exists()

    everything.set_policy("projects:\n  aliases:\n    /gone/blog: blog\n")
    everything.run()
    assert everything.column("sessions", "project")[-1] == "blog"


def test_a_session_waits_until_it_has_been_idle_for_half_an_hour(project):
    project.save(project.transcript(0))
    assert project.run(now=hour(0.4)).waiting_count == 1
    assert "still active" in project.dashboard
    assert project.run(now=hour(0.6)).waiting_count == 0
    assert sorted(path.name for path in claude_projects().rglob("*.*")) == ["s000.jsonl"]


def test_all_projects_keeps_their_session_ids_and_learnings_apart(tmp_path):
    goal = "Fix the rounding of cart totals"
    for number, one in enumerate(Project(tmp_path / name) for name in ("a", "b")):
        one.save(one.transcript(10 + number))
        learnings = [{"id": "learn-001", "insight": goal}] if number == 0 else []
        one.retrospect(
            0, timestamp=hour(number).isoformat(), intent=goal, learnings=learnings, learnings_applied=["learn-001"]
        )
    everything = Project(retro_home(), all_projects=True)
    findings = everything.run()
    assert everything.column("sessions", "session_id") == ["s000", f"s000@{tmp_path / 'b'}", "s010", "s011"]
    assert (findings.latest_meta.learning_application_rate, findings.latest_meta.learnings_applied) == (None, 0)


def test_the_demos_history_is_never_taken_for_real(project):
    project.transcript(0).write(project.workspace.state / "demo" / "transcripts")
    project.workspace.remember_transcripts([project.root])
    assert project.run().session_count == 0


def test_a_short_japanese_request_is_the_goal_and_a_greeting_is_not(tmp_path):
    transcript = (
        Transcript("s", START)
        .prompt("こんにちは！")
        .prompt("バグを直して")
        .prompt("ありがとうございます、助かりました")
    )
    assert judged(transcript.write(tmp_path)).intent == "バグを直して"


def test_an_alias_for_a_windows_folder_holds_however_it_is_spelt(project):
    for number, folder in enumerate(("C:\\Work\\Blog", "c:/work/blog")):
        project.save(Transcript(f"s{number}", hour(number), folder).prompt("Write a post"))
    everything = Project(retro_home(), all_projects=True)
    everything.set_policy("projects:\n  aliases:\n    'C:\\Work\\blog': blog\n")
    everything.run(up_to("sessions"))
    assert everything.column("sessions", "project") == ["blog", "blog"]
