"""`retro init`, `uninstall` and `doctor`."""

import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro_pipeline.cli.rules import enforce
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import codex_folders, codex_home
from retro_pipeline.hooks import LESSON_EVENTS
from retro_pipeline.installation import json_text
from retro_pipeline.installation.agents import missing_enforcement_hooks
from retro_pipeline.installation.doctor import Check, examine
from retro_pipeline.installation.hook_settings import (
    CODEX_EVENTS,
    CODEX_HOOKS,
    EVENTS,
    PERSONAL,
    SHARED,
    SHARED_COMMAND,
    hook_groups,
)
from retro_pipeline.installation.policy_text import commented_policy
from retro_pipeline.installation.setting_up import apply_init, apply_uninstall, plan_init, plan_uninstall, skill_path
from retro_pipeline.installation.skill_files import SKILLS
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.policy_file import parse_policy, read_policy
from retro_pipeline_tests.helpers.project import CHECKOUT

THEIRS = {"hooks": [{"type": "command", "command": "echo hello && retro-hook"}]}
SETTINGS = {"env": {"KEY": "sk-ant-abcdefgh12345678", "É": "ü"}, "hooks": {"SessionStart": [THEIRS], "SessionEnd": []}}
POLICY = ".claude/meta/human-policy.yaml"


def snapshot(project):
    return {
        path.relative_to(project.root).as_posix(): path.is_file() and path.read_bytes()
        for path in project.root.rglob("*")
    }


def init(project, shared=False, rate=None):
    apply_init(plan := plan_init(project.workspace, shared, rate))
    with published(project.workspace):
        return plan


def uninstall(project):
    apply_uninstall(plan_uninstall(project.workspace))


def settings(project, name=PERSONAL):
    return json_text.parse((project.root / name).read_text())


def problems(project):
    return [check.name for check in examine(project.workspace) if check.status == "problem"]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "{}",
        "{ }",
        "\ufeff",
        '{ "hooks": {\n}}\n',
        json.dumps(SETTINGS),
        json.dumps(SETTINGS, indent=4, ensure_ascii=False) + "\n",
        "\ufeff" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n"),
    ],
)
def test_init_keeps_what_is_there_twice_is_once_and_uninstall_restores_every_byte(text, shared, project):
    name = SHARED if shared else PERSONAL
    project.put(".git/info/exclude", "*.log")
    if text is not None:
        project.put(name, text)
        project.put(".mcp.json", '{"mcpServers": {"theirs": {"command": "x"}}}')
        project.put(POLICY, "# mine\nversion: 7")
    before, theirs = snapshot(project), json_text.parse((text or "").strip("\ufeff") or "{}")
    init(project, shared, rate=0.3)
    once, merged = snapshot(project), settings(project, name)
    assert all("retro-hook" in merged["hooks"][event].pop()["hooks"][0]["command"] for event in EVENTS)
    assert merged == theirs | {"hooks": {event: [] for event in EVENTS} | theirs.get("hooks", {})}
    assert read_policy(project.workspace).policy.experiments.holdout_rate == 0.3
    assert [path for path, content in once.items() if content and b"sk-ant" in content] in ([], [name])
    assert (init(project, shared, rate=0.3).changes, snapshot(project)) == ({}, once)
    uninstall(project)
    assert snapshot(project) == before


@given(
    st.dictionaries(st.text(max_size=3), st.recursive(st.text(max_size=4) | st.integers(), st.lists, max_leaves=4)),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_removing_undoes_adding(value, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    added = json_text.add(text, [], "our key", {"a": [1]})
    assert json.loads(added) == value | {"our key": {"a": [1]}}
    assert json_text.remove(added, ["our key"]) == text
    for key in value:
        assert json.loads(json_text.remove(text, [key])) == {k: v for k, v in value.items() if k != key}


def test_uninstall_keeps_later_edits_and_the_history(project):
    init(project)
    changed = settings(project) | {"permissions": {"allow": ["Bash(ls)"]}}
    changed["hooks"]["SessionEnd"][0]["hooks"].append(THEIRS["hooks"][0])
    project.put(PERSONAL, json.dumps(changed))
    for name in (POLICY, skill_path("retrospect")):
        project.put(name, "# mine\n" + (project.root / name).read_text())
    project.learn(0, "Use pnpm")
    project.run()
    assert "stays as it is" in init(project).notes[0]
    uninstall(project)
    assert settings(project) == {"hooks": {"SessionEnd": [THEIRS]}, "permissions": {"allow": ["Bash(ls)"]}}
    left = snapshot(project)
    assert {POLICY, skill_path("retrospect"), ".claude/retro/store.db", ".claude/cache/.gitignore"} <= left.keys()
    assert skill_path("meta-retrospect") not in left


def test_only_what_is_shared_shows_in_git_and_names_no_path(project, tmp_path):
    def untracked():
        return set(
            subprocess.check_output(
                ["git", "ls-files", "-o", "--exclude-standard"], cwd=project.root, text=True
            ).split()
        )

    subprocess.run(["git", "init", "--quiet", project.root], check=True)
    init(project)
    project.learn(0, "Use pnpm")
    assert untracked() == {POLICY}
    init(project, shared=True)
    assert untracked() == {POLICY, SHARED, ".mcp.json", *map(skill_path, SKILLS)}
    assert not [name for name in untracked() if "/bin/" in (project.root / name).read_text()]
    assert (init(project).changes, (project.root / PERSONAL).exists()) == ({}, False)
    shutil.rmtree(project.workspace.state)  # as in a colleague's clone
    uninstall(project)
    assert (settings(project, SHARED), untracked()) == ({}, {POLICY, SHARED, ".mcp.json"})


def test_our_server_joins_the_others_and_one_of_the_same_name_stays(project):
    project.put(".mcp.json", '{"mcpServers": {"theirs": {"command": "x"}}}')
    assert "a path on this machine" in init(project).notes[0]
    servers = settings(project, ".mcp.json")["mcpServers"]
    assert (list(servers), servers["retro"]["args"]) == (["theirs", "retro"], ["mcp"])
    project.put(".mcp.json", '{"mcpServers": {"retro": {"command": "/gone/retro", "args": ["mcp"]}}}')
    assert problems(project) == ["mcp"]
    init(project)
    assert problems(project) == []

    project.put(".mcp.json", own := '{"mcpServers": {"retro": {"command": "uvx", "args": ["retro", "mcp"]}}}')
    assert "stays as it is" in init(project).notes[0]
    uninstall(project)
    assert snapshot(project)[".mcp.json"] == own.encode()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (PERSONAL, '{\n// mine\n"a": 1}', "line 2: not valid JSON"),
        (PERSONAL, '{"hooks": {"SessionEnd": "x"}}', "maps each event to a list"),
        (".mcp.json", '{"mcpServers": []}', "must be an object"),
        (POLICY, "review.frequency: hourly", "line 1: review.frequency"),
        (POLICY, "{version: 1}", "by hand"),
    ],
)
def test_what_cannot_be_merged_stops_init_before_it_changes_anything(name, text, cause, project):
    project.put(name, text)
    before = snapshot(project)
    with pytest.raises(RetroError, match=cause):
        init(project, rate=0.3)
    assert snapshot(project) == before


@pytest.mark.parametrize(
    "text",
    ["experiments:\r\n  holdout_rate: 0  # for now\r\nversion: 2", "experiments:\nversion: 2\n", commented_policy()],
)
def test_trials_change_one_line_of_the_policy(text, project):
    project.put(POLICY, text)
    assert len(init(project, rate=0.3).changes[POLICY].diff) <= 2
    assert read_policy(project.workspace).policy.experiments.holdout_rate == 0.3
    init(project, rate=0)
    assert read_policy(project.workspace).policy.experiments.holdout_rate == 0
    uninstall(project)
    assert snapshot(project)[POLICY] == text.encode()


def test_the_commented_policy_shows_the_defaults(project):
    for text in (commented_policy(), re.sub(r"(?m)^( *)# (?=\w+:|  -)", r"\1", commented_policy())):
        found = parse_policy(text, project.workspace.policy)
        assert (found.policy, found.warnings) == (Policy(), [])
    assert len(found.lines) > 12


def test_a_linked_settings_file_stays_a_link_with_its_permissions(project, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o600)
    (project.root / ".claude").mkdir()
    (project.root / PERSONAL).symlink_to(target)
    init(project)
    assert ("retro-hook" in target.read_text(), target.stat().st_mode & 0o777) == (True, 0o600)


def test_the_doctor_names_what_is_broken_and_init_mends_it(project):
    assert problems(project) == ["hooks", "skills", "index"]
    init(project)
    assert problems(project) == []
    project.put(PERSONAL, re.sub(r'"[^"]*retro-hook.?"', '"/gone/retro-hook"', (project.root / PERSONAL).read_text()))
    project.workspace.index.write_text("damaged")
    assert problems(project) == ["hooks", "index"]
    init(project)
    assert (problems(project), len(settings(project)["hooks"]["SessionEnd"])) == ([], 1)
    project.put(SHARED, '{"disableAllHooks": true}')
    project.put(POLICY, "timezone: Mars")
    assert problems(project)[:2] == ["policy", "hooks"]


@pytest.mark.slow
def test_the_commands(project):
    assert "+" in project.retro("init", "--dry-run").stdout
    assert snapshot(project) == {}
    project.learn(0, "Use pnpm, not npm")
    output = project.retro("init", "--offline").stdout
    assert all(part in output for part in (f"Created {PERSONAL}", "1 lesson is ready", "retro init --trials"))
    assert "pnpm" in project.hook("SessionStart")
    assert project.json("init", "--trials")["holdout_rate"] == 0.3
    assert project.workspace.read_settings().offline_in_background
    project.retro("uninstall")
    assert project.json("doctor", code=1)["ok"] is False


def test_the_plugin_calls_the_installed_hook_and_says_once_if_it_is_missing(tmp_path):
    hooks = json.loads((CHECKOUT / "plugin/hooks/hooks.json").read_text())["hooks"]
    start, *others = (hooks[event][0]["hooks"][0]["command"] for event in EVENTS)
    assert {event: hooks[event] for event in EVENTS[1:]} == {
        event: [group] for event, group in [*hook_groups(SHARED_COMMAND).items()][1:]
    }
    variables = {
        "PATH": "/usr/bin:/bin",
        "CLAUDE_PLUGIN_ROOT": CHECKOUT / "plugin",
        "CLAUDE_PLUGIN_DATA": tmp_path / "data",
    }
    first, *rest = (subprocess.check_output(command, shell=True, env=variables) for command in (start, start, *others))
    assert ("install" in json.loads(first)["systemMessage"], rest) == (True, [b""] * len(EVENTS))


@pytest.mark.parametrize("shared", [False, True])
def test_codex_is_set_up_where_it_is_in_use_and_its_trust_is_left_to_the_person(shared, project):
    subprocess.run(["git", "init", "--quiet", project.root], check=True)
    assert CODEX_HOOKS not in plan_init(project.workspace, shared, None).changes
    assert CODEX_HOOKS in plan_init(project.workspace, shared, None, codex=True).changes
    (rollout := codex_folders()[0] / "rollout-1.jsonl").parent.mkdir(parents=True)
    rollout.write_text(json.dumps({"type": "session_meta", "payload": {"cwd": str(project.root)}}) + "\n")
    assert CODEX_HOOKS not in plan_init(project.workspace, shared, None, codex=False).changes
    assert missing_enforcement_hooks(project.workspace) == ["claude-code", "codex"]
    before = snapshot(project)
    assert any("asks you to trust" in note for note in init(project, shared).notes)
    hooks = settings(project, CODEX_HOOKS)["hooks"]
    assert (tuple(hooks), hooks["PreToolUse"][0]["matcher"]) == (CODEX_EVENTS, "Bash|apply_patch")
    is_hidden = subprocess.run(["git", "check-ignore", "-q", CODEX_HOOKS], cwd=project.root).returncode == 0
    assert (is_hidden, missing_enforcement_hooks(project.workspace)) == (not shared, [])
    assert [path.name for path in codex_home().iterdir()] == ["sessions"]
    assert "until you trust them" in [check.detail for check in examine(project.workspace) if check.name == "codex"][-1]
    assert init(project).changes == {}
    uninstall(project)
    assert snapshot(project) == before


def test_init_adds_the_hooks_that_an_earlier_release_lacked(project):
    init(project)
    whole = settings(project)
    project.put(PERSONAL, json.dumps({"hooks": {event: whole["hooks"][event] for event in LESSON_EVENTS}}))
    assert (problems(project), missing_enforcement_hooks(project.workspace)) == ([], ["claude-code"])
    init(project)
    assert settings(project) == whole


def test_enforce_and_doctor_name_what_keeps_a_rule_from_each_agent(project, capsys):
    def warnings():
        enforce(rule_id, project=project.root, offline=True, as_json=True)
        return json.loads(capsys.readouterr().out)["warnings"]

    project.put("AGENTS.md", "- Never run `git push --force`.\n")
    (project.root / ".codex").mkdir()
    project.save(project.transcript(1).call("Bash", "git push --force"))
    project.run()
    (rule_id,) = project.column("rules", "rule_id")
    missing = "The hooks that enforce rules are missing in Claude Code and Codex. Run `retro init --codex`."
    assert warnings() == [missing]
    init(project)
    (untrusted,) = warnings()
    assert "until you trust them" in untrusted

    uninstall(project)
    assert (
        f"`retro undo IMP-001` ends it.\n\nWarning: {missing}"
        in project.retro("enforce", rule_id, "--yes", "--offline").stdout
    )
    assert Check("rules", "problem", f"1 rule is enforced. {missing}") in examine(project.workspace)
    init(project)
    assert Check("rules", "problem", f"1 rule is enforced. {untrusted}") in examine(project.workspace)


def test_the_hook_before_a_call_does_not_fail_when_its_program_is_gone():
    (handler,) = hook_groups("/gone/retro-hook")["PreToolUse"]["hooks"]
    assert subprocess.run(handler["command"], shell=True, capture_output=True).returncode == 0
