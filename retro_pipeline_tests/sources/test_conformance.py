"""Every adapter gives the same events for the same session, written in its agent's own format."""

import json

import pytest
import zstandard

from retro_pipeline.simulation.transcript import REJECTION
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.agents.conversations import LONGEST_FAILED_OUTPUT, LONGEST_TURN
from retro_pipeline.sources.agents.registry import ADAPTERS
from retro_pipeline.sources.base import ReadContext
from retro_pipeline_tests.helpers.project import up_to
from retro_pipeline_tests.helpers.rollouts import Rollout, exited, read_in_parts
from retro_pipeline_tests.helpers.transcripts import judged

SECRET = "ghp_" + "Zq7" * 12
ASK = f"Round the totals; the token is {SECRET}. " + "Mind the cents. " * 900
NEW_LINE = f"KEY = '{SECRET}'"
FAILED = "collected 900 items\n" + "test_cart.py::test_one PASSED\n" * 900 + f"{SECRET}\n1 failed, 899 passed in 2.0s"
PUSH = f"git push https://me:{SECRET}@git.example/shop"
TOKENS = {"input": 7, "output": 50, "cache_read": 900}


def claude_code(project):
    session, file = project.transcript(0), f"{project.root}/src/cart.py"
    session.records.clear()

    def edit(call_id, result, is_error=False):
        arguments = {"file_path": file, "old_string": "KEY = None", "new_string": NEW_LINE}
        session.add("assistant", [{"type": "tool_use", "id": call_id, "name": "Edit", "input": arguments}])
        session.add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": is_error}])

    session.add("user", ASK, gitBranch="rounding")
    edit("first", "<tool_use_error>String to replace not found in file.</tool_use_error>", is_error=True)
    edit("second", "Updated.")
    session.call("Bash", "pytest -v", f"Exit code 1\n{FAILED}", True)
    session.call("Bash", PUSH, "PreToolUse:Bash hook error: No pushing", True)
    session.call("Bash", "rm -r build", REJECTION, True).add("assistant", "One test fails.")
    for record in session.records:
        record["message"].pop("usage", None)
    usage = {"input_tokens": 7, "output_tokens": 50, "cache_read_input_tokens": 900}
    session.records[-1]["message"] |= {"usage": usage, "model": "second-model"}
    session.prompt("[Request interrupted by user]").prompt("Leave it").call("Bash", "git status", "clean")
    del session.records[-1]  # its result has yet to come
    session.records[-1]["message"].pop("usage")
    return project.save(session)


def codex(project):
    session = Rollout(project, git={"branch": "rounding"}).turn(ASK, model="second-model")
    patch = f"*** Begin Patch\n*** Update File: src/cart.py\n@@\n-KEY = None\n+{NEW_LINE}\n*** End Patch"
    session.call(
        "apply_patch", "apply_patch verification failed: Failed to find expected lines in cart.py", input=patch
    )
    session.call("apply_patch", "Exit code: 0\nOutput:\nSuccess.", input=patch)
    session.call("exec_command", exited(1, FAILED), cmd="pytest -v")
    session.call("exec_command", "Command blocked by PreToolUse hook: No pushing", cmd=PUSH)
    session.call("exec_command", "exec command rejected by user", cmd="rm -r build").reply("One test fails.")
    usage = {"input_tokens": 907, "output_tokens": 50, "cached_input_tokens": 900}
    session.tokens(usage, usage).add("event_msg", type="task_started").add("event_msg", type="turn_aborted")
    session.turn("Leave it").call("exec_command", "", cmd="git status")
    del session.records[-1]
    return session.save()


WRITERS = {"claude-code": claude_code, "codex": codex}


@pytest.fixture(params=ADAPTERS)
def agent(request):
    return request.param


@pytest.fixture
def path(agent, project):
    return WRITERS[agent](project)


def test_the_events_are_what_happened(path):
    events = read_in_parts(path)
    assert [(turn.role, turn.author, turn.kind, turn.text[:16]) for turn in events.turns] == [
        ("user", "person", "prompt", "Round the totals"),
        ("assistant", "agent", "reply", "One test fails."),
        ("user", "program", "interrupt", ""),
        ("user", "person", "prompt", "Leave it"),
    ]
    assert [(call.action, call.target[:11], call.status, call.denied_by) for call in events.calls] == [
        ("edit", "src/cart.py", "error", None),
        ("edit", "src/cart.py", "ok", None),
        ("shell", "pytest -v", "error", None),
        ("shell", "git push ht", "denied", "hook"),
        ("shell", "rm -r build", "rejected", None),
        ("shell", "git status", "pending", None),
    ]
    assert events.calls[2].exit_code == 1
    assert [(edit.number, edit.file, edit.removed, edit.added) for edit in events.edits] == [
        (events.calls[1].number, "src/cart.py", "KEY = None", "KEY = '***API_KEY***'")
    ]
    (paid,) = (reply for reply in events.usage if reply.output_tokens)
    assert (paid.model, {kind: getattr(paid, f"{kind}_tokens") for kind in TOKENS}) == ("second-model", TOKENS)


def test_each_event_leads_back_to_its_line(path):
    lines, events = path.read_text("utf-8").splitlines(), read_in_parts(path)
    assert "Leave it" in lines[events.turns[-1].line - 1]
    tests = events.calls[2]
    assert ("pytest -v" in lines[tests.line - 1], "899 passed" in lines[tests.result_line - 1]) == (True, True)
    assert events.turns[0].at < tests.at < tests.ended_at < events.turns[-1].at


def test_the_conclusions_are_the_same_for_every_agent(agent, path):
    record = judged(path)
    assert (record.source, record.branch, record.outcome, record.may_be_misread) == (
        agent,
        "rounding",
        "failure",
        False,
    )
    assert [one.signature for one in record.failures] == ["edit_text_not_found", "abandoned_check"]
    counts = {"prompts": 2, "follow_ups": 1, "tool_calls": 6, "tool_errors": 2, "denials": 1, "rejections": 1}
    assert record.activity.model_dump(include=set(counts)) == counts


def test_texts_are_cut_and_no_secret_is_in_an_event_or_a_cursor(path):
    lines = path.read_bytes().splitlines(keepends=True)
    for cut in range(1, len(lines) + 1):
        path.write_bytes(b"".join(lines[:cut]))
        assert SECRET[4:16] not in repr(transcripts.read(path, ReadContext()))
    events = read_in_parts(path)
    assert len(events.turns[0].text) <= LONGEST_TURN["person"] < len(ASK)
    assert len(events.calls[2].output) <= LONGEST_FAILED_OUTPUT and "1 failed" in events.calls[2].output


def test_a_file_gives_the_same_wherever_its_reading_is_interrupted(path):
    whole = read_in_parts(path)
    for cut in range(1, path.read_bytes().count(b"\n")):
        assert read_in_parts(path, cut) == whole, f"cut after line {cut}"


@pytest.mark.parametrize(
    ("suffix", "saved"),
    [
        ("", lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")),
        ("", lambda content: content.rstrip()),
        (".zst", zstandard.compress),
    ],
    ids=["windows", "no last line feed", "compressed"],
)
def test_how_a_file_is_saved_makes_no_difference(path, suffix, saved):
    expected = transcripts.read(path, ReadContext())
    (other := path.with_name(path.name + suffix)).write_bytes(saved(path.read_bytes()))
    reading = transcripts.read(other, ReadContext())
    assert (reading.records, reading.problems) == (expected.records, [])
    assert reading.conversation.events == expected.conversation.events


def without_prompts(records):
    return [one for one in records if "Round the totals" not in one and "Leave it" not in one]


def mostly_unknown(records):
    return [*records, *[json.dumps({"type": "from_a_later_version", "payload": {}})] * (len(records) + 1)]


@pytest.mark.parametrize(
    ("changed", "sign"), [(without_prompts, "tool calls but no prompt"), (mostly_unknown, "records are unknown")]
)
def test_a_format_that_may_be_misread_is_reported_and_gives_no_outcome(project, path, changed, sign):
    path.write_text("\n".join(changed(path.read_text("utf-8").splitlines())), "utf-8")
    (skipped,) = project.run(up_to("sessions")).skipped
    assert skipped.is_problem and sign in skipped.reason and "does not understand" in skipped.reason
    assert project.column("sessions", "outcome") == ["unknown"]
