"""Who said what in a Codex rollout, its tokens, and which session it belongs to."""

import copy

import pytest
import zstandard

from retro_pipeline.core.workspace import codex_folders
from retro_pipeline_tests.helpers.rollouts import (
    CHILD,
    GRANDCHILD,
    LATER_TURN,
    PARENT,
    Rollout,
    command_item,
    events_of,
    exited,
    read_in_parts,
    running,
)

PATCH = "*** Begin Patch\n*** Update File: README.md\n+x\n*** Update File: cart.py\n+y\n*** End Patch"
PAGINATED = {"history_mode": "paginated"}
in_both_forms = pytest.mark.parametrize("form", [{}, PAGINATED], ids=["legacy", "paginated"])


def counts(project, *names):
    return [tuple(row[name] for name in names) for row in project.rows("sessions")]


def turns(rollout):
    return [(turn.author, turn.kind, turn.text) for turn in events_of(rollout).turns]


def usage(rollout):
    names = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    return [tuple(getattr(reply, name) for name in names) for reply in events_of(rollout).usage]


def marked(*kinds):
    return {"internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}}


def spawned_by(parent, depth):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent, "depth": depth}}}


@in_both_forms
def test_a_rollout_gives_counts_failures_and_an_outcome(form, project):
    rollout = Rollout(project, git={"branch": "fix-cart"}, **form)
    rollout.turn("# Files mentioned:\n\n## My request for Codex:\nFix the cart, token=abcd1234efgh")
    rollout.call("exec_command", exited(2, "sed: src/old.py: No such file or directory"), cmd="sed -n 1p src/old.py")
    rollout.tokens(None).tokens(40).tokens(40).call("apply_patch", "Success.", input=PATCH)
    rollout.call("exec_command", running(7), cmd="pytest")
    rollout.call("write_stdin", exited(1, "FAILED test_cart.py::test_total\n1 failed"), session_id=7).tokens(100)
    rollout.call("shell", "exec command rejected by user", command=["bash", "-lc", "rm x"])
    rollout.add("event_msg", type="turn_aborted", reason="interrupted").add("compacted", replacement_history=[{}])
    path = rollout.tokens(30).save()
    Rollout(project, CHILD, cwd="/elsewhere").turn("Another project's").save()
    project.run()
    names = ("agent", "prompts", "tool_calls", "tool_errors", "rejections", "interrupts", "output_tokens", "outcome")
    assert counts(project, *names) == [("codex", 1, 5, 2, 1, 1, 130, "failure")]
    described = ("Fix the cart, token=***API_KEY***", "example-model", "fix-cart")
    assert counts(project, "intent", "model", "branch") == [described]
    guessed, abandoned = project.rows("failures")
    assert (guessed["title"], guessed["details"]) == ("Guesses a path that does not exist", ["old.py"])
    assert "test_total" in path.read_text().splitlines()[abandoned["line"] - 1]


@in_both_forms
def test_only_what_was_typed_is_a_persons(form, project):
    rollout = Rollout(project, **form).message("Standing rules", "developer", **marked("permissions.instructions"))
    rollout.message("A hook's text of old", "developer")
    rollout.message("<environment_context>bash</environment_context>").turn("<b> is not bold").reply("Mended.")
    rollout.message("A lesson", "developer", **marked("hooks.additional_context"))
    rollout.message("It is noon", **marked("time.reminder")).message("A copy", **marked("user.text"))
    rollout.add("response_item", type="agent_message", content=[{"text": "The sub-agent is done"}])
    assert turns(rollout.turn("PLEASE IMPLEMENT THIS PLAN:\nRound once")) == [
        ("program", "notice", "A hook's text of old"),
        ("program", "notice", "<environment_context>bash</environment_context>"),
        ("person", "prompt", "<b> is not bold"),
        ("agent", "reply", "Mended."),
        ("program", "notice", "A lesson"),
        ("program", "notice", "It is noon"),
        ("program", "notice", "The sub-agent is done"),
        ("person", "plan", "Round once"),
    ]


def test_a_hooks_prompt_counts_once(project):
    rollout = Rollout(project, **PAGINATED).turn("Fix it").message("<hook_prompt>Run the tests</hook_prompt>")
    rollout.item(type="HookPrompt", fragments=[{"text": "Run the tests"}])
    assert turns(rollout)[1:] == [("program", "notice", "Run the tests")]


@pytest.mark.parametrize(
    ("meta", "trigger", "preamble", "author"),
    [
        ({"source": "exec"}, None, "", "program"),
        ({"source": "exec"}, "user", "", "person"),
        ({"source": "cli"}, "exec", "", "program"),
        ({"source": "exec"}, "exec", "<system_instruction>You work in our app.</system_instruction>\n", "person"),
        ({"source": spawned_by(CHILD, 1)}, "user", "", "program"),
    ],
)
def test_who_wrote_a_prompt(meta, trigger, preamble, author, project):
    attribution = trigger and {"turn_trigger": trigger}
    rollout = Rollout(project, **meta).turn(f"{preamble}Fix the cart", turn_attribution=attribution)
    assert turns(rollout) == [(author, "prompt", "Fix the cart")]


def test_each_reply_counts_under_its_own_model(project):
    first = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 10}
    total = {"input_tokens": 300, "cached_input_tokens": 210, "output_tokens": 15}
    rollout = Rollout(project).turn("One", model="small").tokens(first).tokens(first)
    rollout.turn("Two", model="large").tokens(total).turn("Resumed", model="large").tokens(40, last=40)
    rollout.add("token_usage_record", response_id="r", model="new", usage=first | {"cache_write_input_tokens": 15})
    assert usage(rollout.tokens(50, last=10)) == [
        ("small", 40, 10, 60, 0),
        ("large", 50, 5, 150, 0),
        ("large", 0, 40, 0, 0),
        ("new", 25, 10, 60, 15),
    ]


def test_a_fork_that_copies_nothing_does_not_count_its_parents_total(project):
    base = {"thread_id": PARENT, "end_ordinal_exclusive": 9}
    fork = Rollout(project, CHILD, forked_from_id=PARENT, history_base=base, **PAGINATED).turn("Try again", LATER_TURN)
    assert usage(fork.tokens(500, last=80).reply("Done.").tokens(530, last=30)) == [("example-model", 0, 30, 0, 0)]


@pytest.mark.parametrize("is_subagent", [True, False])
def test_a_fork_counts_only_what_follows_its_copy(is_subagent, project):
    parent = Rollout(project).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50)
    parent.save()
    fork = Rollout(project, CHILD, forked_from_id=PARENT, source=spawned_by(PARENT, 1) if is_subagent else "cli")
    fork.records += parent.records
    events_of(fork.turn("Review it", LATER_TURN).call("exec_command", exited(0), cmd="ls").tokens(70))
    Rollout(project, GRANDCHILD, source=spawned_by(CHILD, 2)).turn("Look").call("read_file", "text").save()
    project.run()
    expected = [(PARENT, 1, 3, 70)] if is_subagent else [(PARENT, 1, 1, 50), (CHILD, 1, 2, 20)]
    assert counts(project, "session_id", "prompts", "tool_calls", "output_tokens") == expected


def test_a_copy_without_turn_ids_is_told_by_its_time(project):
    fork = Rollout(project, "fork", forked_from_id="parent").turn("Copied", "1")
    for record in fork.records:
        record["timestamp"] = fork.records[0]["timestamp"]
    assert turns(fork.turn("Typed", "2")) == [("person", "prompt", "Typed")]


def test_a_migrated_subagent_keeps_its_work_and_its_parent(project):
    Rollout(project).turn("Fix the cart").save()
    child = Rollout(project, CHILD, source=spawned_by(PARENT, 1), subagent_history_start_ordinal=7, **PAGINATED)
    child.records[0]["payload"]["session_id"] = CHILD
    child.turn("Look", LATER_TURN).call("exec_command", exited(0), cmd="ls").save()
    project.run()
    assert counts(project, "session_id", "prompts", "tool_calls") == [(PARENT, 1, 1)]


def test_a_revert_goes_on_with_the_session_in_a_new_file(project):
    Rollout(project, **PAGINATED).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50).save()
    later = Rollout(project, start=1, history_base={"thread_id": PARENT, "end_ordinal_exclusive": 1}, **PAGINATED)
    later.turn("Fix the tax").call("exec_command", exited(1), cmd="false").tokens(70, last=20).save("_reverted")
    project.run()
    names = ("session_id", "intent", "prompts", "tool_calls", "tool_errors", "output_tokens")
    assert counts(project, *names) == [(PARENT, "Fix the cart", 2, 2, 1, 70)]


@pytest.mark.parametrize(
    ("originator", "parent_is"),
    [("codex_exec", "missing"), ("codex_exec", "empty"), ("codex_exec", "an echo"), ("codex-tui", "an echo")],
)
def test_a_review_is_one_session_and_counts_once(originator, parent_is, project):
    item, parent = command_item("git diff"), Rollout(project, originator=originator, **PAGINATED)
    if parent_is == "an echo":
        parent.item(type="EnteredReviewMode").turn("Review the changes").item(**item).item(type="ExitedReviewMode")
    if parent_is != "missing":
        parent.save()
    meta = {"source": {"subagent": "review"}, "parent_thread_id": PARENT, "originator": originator} | PAGINATED
    Rollout(project, CHILD, **meta).turn("Review the changes").script("run()", items=[item]).tokens(5).save()
    project.run()
    assert counts(project, "session_id", "prompts", "tool_calls", "output_tokens") == [(PARENT, 0, 1, 5)]


def test_an_imported_session_counts_only_from_where_codex_goes_on_with_it(project):
    rollout = Rollout(project).turn("Fix the cart", "external-import-turn-1").reply("Done.").tokens(900)
    rollout.turn("And the tax", "external-import-turn-2").save()
    assert project.run().session_count == 0
    events_of(rollout.turn("Now the invoice").reply("Done.").tokens(920))
    project.run()
    assert counts(project, "intent", "prompts", "output_tokens") == [("Now the invoice", 1, 20)]


def test_a_rollout_that_is_compressed_later_counts_once(project):
    path = Rollout(project).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50).save()
    project.run()
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    project.run()
    assert counts(project, "prompts", "tool_calls", "output_tokens") == [(1, 1, 50)]


def test_a_copy_counts_once_also_when_one_of_them_grows_or_is_migrated(project):
    rollout = Rollout(project).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50)
    path, archive = rollout.save(), codex_folders()[1]
    archive.mkdir()
    (archive / path.name).write_bytes(path.read_bytes())
    project.run()
    assert counts(project, "prompts", "tool_calls", "output_tokens") == [(1, 1, 50)]
    del rollout.turn("And the tax").tokens(80).records[1]  # a migration drops records, so the lines shift
    rollout.save()
    project.run()
    assert counts(project, "prompts", "tool_calls", "output_tokens") == [(2, 1, 80)]


def test_damage_and_orphans_are_listed(project):
    Rollout(project, CHILD, source={"subagent": "review"}, parent_thread_id="gone").turn("Review").tokens(5).save()
    path = Rollout(project).turn("Fix the cart").add("event_msg", type=[], info=3).call("shell", None, command=7).save()
    path.write_text(path.read_text() + '{"type": "event_msg", "payload": {"ty')
    findings = project.run()
    assert findings.session_count == 1
    assert [one.reason[:25] for one in findings.skipped] == ["1 line is not valid JSON ", "a sub-agent whose session"]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("wrong", [[{}], 10**30, "\ud800"], ids=ascii)
def test_a_value_of_the_wrong_type_costs_at_most_its_own_record(wrong, project):
    change = {"type": "FileChange", "status": "completed", "changes": {"a.py": {"type": "add", "content": "a"}}}
    rollout = Rollout(project, git={"branch": "main"}, **PAGINATED).turn("Fix it", sandbox={"type": "read-only"})
    rollout.script("tools.exec_command({cmd: 'ls'})", "a", items=[command_item("ls"), change]).tokens(5, last=5)
    rollout.call("exec_command", running(7), cmd="make").reply("Done.").reply("All done.")
    for holder, key in places_in(rollout.records[:-2]):
        right, holder[key] = holder[key], copy.deepcopy(wrong)
        path = rollout.save()
        holder[key] = right
        last = read_in_parts(path, len(rollout.records) - 5).turns[-1:]
        assert [turn.text for turn in last] == ["All done."] or key in ("id", "type", "payload", 0)
