"""What is particular to Claude Code's transcripts: who wrote a turn, denials, background runs and large outputs."""

import pytest

from retro_pipeline.simulation.transcript import REJECTION, Transcript
from retro_pipeline_tests.helpers.project import START
from retro_pipeline_tests.helpers.rollouts import read_in_parts
from retro_pipeline_tests.helpers.transcripts import events_of, judged

ASK = "Add a wish list"
PREAMBLE = "<system_instruction>\nYou run inside a desktop application.\n</system_instruction>\n\n"


def session():
    return Transcript("s", START)


def call(transcript, tool, arguments, result, is_error=False, **fields):
    call_id = f"call-{len(transcript.records)}"
    transcript.add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
    block = {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": is_error}
    return transcript.add("user", [block], **fields)


@pytest.mark.parametrize(
    ("text", "marks", "typed"),
    [
        (ASK, {}, ASK),
        (PREAMBLE + ASK, {}, ASK),
        (PREAMBLE + ASK, {"entrypoint": "sdk-ts"}, ASK),
        (ASK, {"entrypoint": "claude-desktop", "promptSource": "sdk"}, ASK),
        (ASK, {"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, ASK),
        (f"{ASK}<system-reminder>Be brief.</system-reminder>", {}, ASK),
        ("<wish-list></wish-list> stays empty", {}, "<wish-list></wish-list> stays empty"),
        ("<wish-list></wish-list>", {"promptSource": "typed"}, "<wish-list></wish-list>"),
        ("Why is a <system-reminder> shown? Hide it", {}, "Why is a <system-reminder> shown? Hide it"),
        ("Caveat: keep the old endpoint", {}, "Caveat: keep the old endpoint"),
        ("<div>Total</div>", {}, "<div>Total</div>"),
        ("<command-message>ship</command-message><command-name>/ship</command-name>", {}, "/ship"),
        ("<command-name>/any-new-command</command-name><command-args>on</command-args>", {}, None),
        (ASK, {"entrypoint": "sdk-cli"}, None),
        (ASK, {"origin": {"kind": "peer"}}, None),
        (ASK, {"promptSource": "system"}, None),
        (ASK, {"isMeta": True}, None),
        (PREAMBLE, {}, None),
        ('<nightly-job name="a">Always tidy up.</nightly-job>\n<job_note>b</job_note>', {}, None),
        ("<task-notification>done</task-notification>\nRead the output file.", {}, None),
    ],
)
def test_a_turn_is_the_persons_only_if_they_typed_it(tmp_path, text, marks, typed):
    transcript = session().add("user", text, **marks).add("user", "<local-command-stdout></local-command-stdout>")
    turn = events_of(transcript.add("assistant", "Yes.").write(tmp_path)).turns[0]
    assert (turn.role, turn.author) == ("user", "person" if typed else "program")
    assert not typed or turn.text == typed


def test_a_command_that_the_agent_answers_is_a_request(tmp_path):
    transcript = session().prompt("<command-name>/ship</command-name><command-args>now</command-args>")
    transcript.add("user", "Steps to ship", isMeta=True).add("assistant", "Shipping.")
    assert judged(transcript.write(tmp_path)).intent == "/ship now"


def test_a_host_applications_later_prompts_are_the_persons_too(tmp_path):
    transcript = session().add("user", PREAMBLE + ASK, entrypoint="sdk-ts").add("assistant", "Done.")
    activity = judged(transcript.add("user", "Now sort it", entrypoint="sdk-ts").write(tmp_path)).activity
    assert (activity.prompts, activity.follow_ups) == (2, 1)


def test_an_old_headless_run_is_known_by_its_queued_prompt(tmp_path):
    transcript = session().prompt("From now on, always answer in JSON.").call("Read", "a.py")
    transcript.records.insert(0, {"type": "queue-operation", "operation": "enqueue", "content": "…", "sessionId": "s"})
    record = judged(transcript.write(tmp_path))
    assert (record.intent, record.activity.prompts, record.signals, record.may_be_misread) == (None, 0, [], False)


@pytest.mark.parametrize(
    ("result", "marks", "ending"),
    [
        ("Not on Fridays.", {"toolDenialKind": "permission-rule"}, ("denied", "permission")),
        ("No.", {"toolDenialKind": "permission-rule", "permissionDecision": {"source": "hook"}}, ("denied", "hook")),
        ("PreToolUse:Bash hook error: [guard]: no", {}, ("denied", "hook")),
        ("Permission to use Bash with command rm has been denied.", {}, ("denied", "permission")),
        ("This command requires approval", {}, ("denied", "permission")),
        ("Exit code 1\nmkdir: no\n<sandbox_violations>deny file-write</sandbox_violations>", {}, ("denied", "sandbox")),
        ("Any words", {"toolDenialKind": "user-rejected"}, ("rejected", None)),
        ("Exit code 1\nThe release requires approval", {}, ("error", None)),
        ("The pull request requires approval from an owner", {}, ("error", None)),
        ("Exit code 137\n[Request interrupted by user for tool use]", {}, ("interrupted", None)),
    ],
)
def test_denials_are_told_from_errors(tmp_path, result, marks, ending):
    path = call(session().prompt(ASK), "Bash", {"command": "make release"}, result, True, **marks).write(tmp_path)
    assert [(one.status, one.denied_by) for one in events_of(path).calls] == [ending]
    record = judged(path)
    assert (record.activity.tool_errors, record.activity.denials) == (ending[0] == "error", ending[0] == "denied")
    assert ("sandbox_denial" in [one.signature for one in record.failures]) == (ending[1] == "sandbox")


def test_the_reason_for_a_refusal_is_a_turn_and_no_prompt(tmp_path):
    result = f"{REJECTION} To tell you how to proceed, the user said:\nUse the staging bucket"
    path = call(session().prompt(ASK), "Bash", {"command": "deploy"}, result, True).write(tmp_path)
    turn, activity = events_of(path).turns[-1], judged(path).activity
    assert (turn.author, turn.kind, turn.text, turn.line) == ("person", "refusal", "Use the staging bucket", 3)
    assert (activity.prompts, activity.follow_ups, activity.rejections) == (1, 1, 1)


def test_what_the_client_words_for_a_persons_choice_or_typo_is_not_theirs(tmp_path):
    result = f"{REJECTION} To tell you how to proceed, the user said:\nThe user wants to clarify these questions."
    transcript = call(session().prompt(ASK), "AskUserQuestion", {}, result, True).prompt("Unknown command: /shpi")
    activity = judged(transcript.write(tmp_path)).activity
    assert (activity.prompts, activity.follow_ups, activity.rejections) == (1, 0, 1)


def notice(status, summary):
    return f"<task-notification><task-id>t7</task-id><status>{status}</status><summary>{summary}</summary>"


def poll(transcript):
    report = "<status>failed</status>\n<exit_code>2</exit_code>\n<output>\n2 failed\n</output>"
    return call(transcript, "TaskOutput", {"task_id": "t7"}, report)


def search_output(transcript):
    transcript.prompt(notice("completed", 'Background command "x" completed (exit code 0)'))
    return transcript.call("Bash", "grep ^ok /tmp/tasks/t7.output", "ok  \tshop/cart\t0.1s")


def read_output(transcript):
    transcript.prompt(notice("completed", 'Background command "x" completed (exit code 0)'))
    return call(transcript, "Read", {"file_path": "/tmp/tasks/t7.output"}, "     1→1 failed, 4 passed in 0.2s")


@pytest.mark.parametrize(
    ("command", "then", "status", "verification"),
    [
        ("pytest", lambda one: one.prompt(notice("completed", "Done (exit code 0)")), "ok", "passed"),
        ("pytest", lambda one: one.prompt(notice("failed", "It failed with exit code 1")), "error", "failed"),
        ("pytest", lambda one: one.prompt(notice("failed", "It failed with exit code 139")), "error", "failed"),
        ("go test ./... | cat", search_output, "ok", None),
        ("pytest", poll, "error", "failed"),
        ("pytest | tail -1", read_output, "ok", "failed"),
        ("pytest", lambda one: one.prompt(notice("failed", "It failed with exit code 143")), "cancelled", None),
        ("pytest", lambda one: one, "pending", None),
    ],
)
def test_a_background_run_ends_as_a_later_record_says(tmp_path, command, then, status, verification):
    transcript = session().prompt(ASK).call("Edit", "/shop/a.py")
    call(transcript, "Bash", {"command": command}, "Command running in background with ID: t7. Output is in a file.")
    path = then(transcript).write(tmp_path)
    assert events_of(path).calls[1].status == status
    assert judged(path).verification in ([verification] if verification else ["not_run", "unknown"])


@pytest.mark.parametrize(
    ("saved", "outcome"), [("9 passed in 1.0s", "success"), ("1 failed in 1.0s", "failure"), (None, "unknown")]
)
def test_a_large_output_is_read_from_its_file_and_its_preview_proves_nothing(tmp_path, saved, outcome):
    if saved:
        (tmp_path / "s/tool-results").mkdir(parents=True)
        (tmp_path / "s/tool-results/k9.txt").write_text("test_a.py::test_one PASSED\n" * 9000 + saved)
    result = (
        "<persisted-output>\nOutput too large (240KB). Full output saved to: C:\\elsewhere\\s\\tool-results\\k9.txt\n\n"
        "Preview (first 2KB):\n3 passed in 0.1s\n</persisted-output>"
    )
    transcript = session().prompt(ASK).call("Edit", "/shop/a.py").call("Bash", "pytest -v | tee out.log", result)
    assert judged(transcript.write(tmp_path)).outcome == outcome


def test_edits_have_their_place_in_the_repository_and_the_lines_that_changed(tmp_path):
    transcript = session().prompt(ASK)
    part = {"file_path": "/shop/.claude/worktrees/x/src/a.py", "old_string": "keep\nold", "new_string": "keep\nnew"}
    call(transcript, "Edit", part, "Updated.")
    diff = {"structuredPatch": [{"lines": [" same", "-was", "+is", "+more"]}]}
    call(transcript, "Write", {"file_path": "/shop/b.py", "content": "same\nis\nmore"}, "Updated.", toolUseResult=diff)
    call(transcript, "Write", {"file_path": "/elsewhere/c.py", "content": "one\n"}, "Created.")
    call(transcript, "Edit", part, "String to replace not found", is_error=True)
    by_shell = {"bashEditDiff": {"files": [{"filePath": "/shop/d.py", "hunks": [{"lines": ["+x"]}]}]}}
    call(transcript, "Bash", {"command": "./generate"}, "", toolUseResult=by_shell)
    transcript.cwd = "/shop/src"
    call(transcript, "Bash", {"command": "sed -i s/a/b/ e.py"}, "")
    edits = events_of(transcript.write(tmp_path)).edits
    assert [(one.file, one.means, one.added, one.removed, one.lines_added, one.lines_removed) for one in edits] == [
        ("src/a.py", "tool", "new", "old", 1, 1),
        ("b.py", "tool", "is\nmore", "was", 2, 1),
        ("/elsewhere/c.py", "tool", "one", "", 1, None),
        ("d.py", "shell", "x", "", 1, 0),
        ("src/e.py", "shell", "", "", None, None),
    ]


@pytest.mark.parametrize(
    ("cwd", "person"), [("/home/dev1/shop", "dev1"), ("C:\\Users\\dev2\\shop", "dev2"), ("/srv/shop", "account")]
)
def test_the_person_is_the_user_in_the_working_directory_or_else_this_machines(tmp_path, monkeypatch, cwd, person):
    monkeypatch.setenv("LOGNAME", "account")
    record = judged(Transcript("s", START, cwd).add("user", ASK, gitBranch="wish-list").write(tmp_path))
    assert (record.person, record.branch) == (person, "wish-list")


def test_a_result_that_stands_before_its_call_is_that_calls(tmp_path):
    def written(is_swapped):
        transcript = session().prompt(ASK).call("Read", "/shop/a.py", "Its text")
        diff = {"structuredPatch": [{"lines": ["-was", "+is"]}]}
        call(transcript, "Edit", {"file_path": "/shop/a.py"}, "Updated.", toolUseResult=diff)
        records = transcript.call("Bash", "ruff check", "All checks passed!").run_tests(passed=False).records
        if is_swapped:
            records[1::2], records[2::2] = records[2::2], records[1::2]
        return transcript.write(tmp_path)

    def told(events):
        calls = [(one.tool, one.target, one.status, one.exit_code, one.output) for one in events.calls]
        return calls, [(one.file, one.added) for one in events.edits]

    expected, path = told(events_of(written(is_swapped=False))), written(is_swapped=True)
    assert (told(events_of(path)), judged(path).outcome) == (expected, "failure")
    assert told(read_in_parts(path, *range(1, 9))) == expected


def test_a_changed_line_is_masked_by_what_stands_around_it(tmp_path):
    around, old, new = "- name: DB_PASSWORD\n  value: ", "Hx7" * 5, "Qz9" * 5
    edit = {"file_path": "/shop/pod.yaml", "old_string": f'{around}"{old}"', "new_string": f'{around}"{new}"'}
    transcript = call(session().prompt(ASK), "Edit", edit, "Updated.")
    diff = {"structuredPatch": [{"lines": [" - name: DB_PASSWORD", f'-  value: "{old}"', f'+  value: "{new}"']}]}
    path = call(transcript, "Edit", edit, "Updated.", toolUseResult=diff).write(tmp_path)
    assert [(one.lines_added, one.added, one.removed) for one in read_in_parts(path, 2).edits] == [(1, "", "")] * 2


def test_tests_that_fail_in_a_sandbox_leave_no_earlier_pass_standing(tmp_path):
    failed = "Exit code 1\n--- FAIL: TestOpen (0.00s)\nFAIL\n<sandbox_violations>deny</sandbox_violations>"
    transcript = session().prompt(ASK).call("Edit", "/shop/a.go").call("Bash", "go test ./cart", "ok")
    record = judged(transcript.call("Bash", "go test ./...", failed, True).write(tmp_path))
    assert (record.outcome, record.verification) == ("unknown", "unknown")
