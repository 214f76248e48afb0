"""Team mode as far as it needs no server: its settings, its inbox, and what a laptop shares."""

import json
import re
import shutil
import stat

import pytest

from retro_pipeline.api.forgetting import forget
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import Team, TeamSettings, schema_of
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run, RunOptions, open_run
from retro_pipeline.integrations.team.setting_up import write_settings
from retro_pipeline.integrations.team.sharing import checked_inbox, name_in_team, own_name, share_sessions
from retro_pipeline.integrations.team.workspaces import chosen_workspaces, label_of
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.history import Learning, Session
from retro_pipeline.reports.audit import Auditor
from retro_pipeline.reports.filters import place
from retro_pipeline.store.store import Between, Store
from retro_pipeline_tests.helpers.project import FIX, Project, up_to

DATABASE, BROKER = "postgresql://retro@db.invalid/retro", "redis://queue.invalid/0"
UP_TO_LEARNINGS = up_to("learnings")


@pytest.fixture
def team(tmp_path):
    write_settings(team := Team(tmp_path / "team"), TeamSettings(DATABASE, BROKER))
    return team


def read_inbox(team, *parts):
    """Into a store in memory."""
    run = Run(Workspace.in_team(team, *parts), Store("sqlite://"), RunOptions())
    for step in UP_TO_LEARNINGS:
        PIPELINE.run_step(step, run)
    return run.store


def share(project, folder):
    with open_run(project.workspace) as run:
        for step in UP_TO_LEARNINGS:
            PIPELINE.run_step(step, run)
        return share_sessions(run.store, folder, "shop")


def send(team, name, **fields):
    (path := team.inbox / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"session_id": "s1", "timestamp": "2026-01-05T09:00:00Z", "outcome": "success"} | fields)
    )


def problems(store):
    return {
        path.removeprefix("../inbox/"): why for path, why in store.values(Source, "path problem", problem=Between())
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('database = "postgresql://retro:hunter2@db/retro"', "must not hold a password"),
        ('database = "postgresql://db/retro?password=hunter2"', "must not hold a password"),
        ('database = "postgresql://retro:hunter2/x@db/retro"', "must be a URL"),
        ('database = "mysql://db/retro"', "must be a URL"),
        ("", "`database` must be a URL"),
        ('databse = "hunter2"', "`databse` is no setting"),
        (f'database = "{DATABASE}"\nworker_timeout_seconds = "1"', "whole number"),
        ("database = hunter2", "line 2"),
    ],
)
def test_bad_settings_are_named_and_no_password_is_repeated(team, line, cause):
    team.settings_file.write_text(f'broker = "{BROKER}"\n{line}\n')
    with pytest.raises(RetroError, match=cause) as refusal:
        _ = team.settings
    assert "hunter2" not in str(refusal.value)


def test_the_brokers_password_comes_from_the_environment(team, monkeypatch):
    monkeypatch.setenv("RETRO_BROKER_PASSWORD", "a/b@c")
    assert team.broker_url() == "redis://:a%2Fb%40c@queue.invalid/0"


def test_no_file_of_a_project_can_name_a_server(team, project, monkeypatch):
    shutil.copy(team.settings_file, project.root)
    (inner := project.root / "projects" / "shop").mkdir(parents=True)
    monkeypatch.setenv("RETRO_TEAM", str(team.root))
    assert Workspace.locate(project.root).team is None
    with pytest.raises(RetroError, match="If you trust its servers"):
        Workspace.locate(inner)
    (team.root / "people" / "ann").mkdir(parents=True)
    assert Workspace.locate(team.root / "people" / "ann") == Workspace(team.root / "people" / "ann", True, team)


def test_any_name_gets_a_schema_of_its_own():
    names = ["shop", "Shop", "sh-op", "sh_op", "店", 'x"; DROP SCHEMA public; --', "a" * 99, "a" * 100]
    schemas = {schema_of(("projects", name)) for name in names}
    assert len(schemas) == len(names)
    assert all(one.isascii() and one.isidentifier() and len(one) < 64 for one in schemas)


def test_each_workspace_reads_its_part_of_the_inbox_and_not_the_machines_history(team, project):
    project.save(project.stumble(9))
    for sender in ("ann/shop", "ann/blog", "bob/shop"):
        send(team, f"{sender}/retrospections/a.json", session_id=sender)
    seen = {
        label_of(one): sorted(read_inbox(team, *one.place).values(Session, "session_id project"))
        for one in chosen_workspaces(team, [])
    }
    blog, shop, bobs = ("ann/blog", "blog"), ("ann/shop", "shop"), ("bob/shop", "shop")
    assert seen == {
        "everyone": [blog, shop, bobs],
        "projects/blog": [blog],
        "projects/shop": [shop, bobs],
        "people/ann": [blog, shop],
        "people/bob": [bobs],
    }
    with pytest.raises(RetroError, match="It has everyone, projects/blog"):
        chosen_workspaces(team, ["../shop"])


def test_namesakes_stay_apart_and_copies_count_once(team):
    send(team, "ann/shop/retrospections/a.json", intent="Add a cart")
    send(team, "bob/shop/retrospections/a.json", intent="Add a cart")
    send(team, "eve/shop/retrospections/a.json", intent="Fix the login")
    sessions = read_inbox(team, "projects", "shop").values(Session, "session_id intent")
    assert sorted(sessions) == [("s1", "Add a cart"), ("s1@eve/shop", "Fix the login")]


def test_a_shared_session_has_its_lessons_but_no_secret_and_no_transcript(team, project):
    key = "sk-ant-" + "a1B2" * 8
    transcript = project.stumble(1).call("Bash", f"curl -H 'x: {key}'", f"Exit code 7\nrefused {key}", True)
    path = project.save(transcript.call("Read", "plan.md", "the whole secret plan"))
    assert [share(project, team.inbox / "ann").written for _ in range(2)] == [1, 0]
    (file,) = (team.inbox / "ann" / "shop" / "sessions").iterdir()
    assert key not in file.read_text() and "secret plan" not in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert FIX in read_inbox(team, "everyone").values(Learning, "insight")

    shutil.copytree(path.parent, team.inbox / "ann" / "shop" / "transcripts")
    assert read_inbox(team, "everyone").values(Session, "tool_calls") == project.column("sessions", "tool_calls")


def test_evidence_of_a_shared_session_names_the_senders_file(team, project):
    transcript = project.save(project.stumble(1))
    project.learn(1, "Pin the compiler")
    share(project, team.inbox / "ann")
    store, everyone = read_inbox(team, "everyone"), Workspace.in_team(team, "everyone")
    everyone.prepare()
    cited = {}
    for learning in store.select(Learning):
        (line,) = Auditor(everyone, store).follow(learning.learning_key).evidence
        assert (line.sent_by, place(learning)) == ("ann", "`ann/shop: s001`")
        cited[learning.insight] = (project.root / line.path).read_text().splitlines()[line.line - 1]
    assert "Pin the compiler" in cited["Pin the compiler"]
    assert cited[FIX] in transcript.read_text() and "--no-" in cited[FIX]


def test_sharing_takes_a_forgotten_session_out_of_the_folder(team, project):
    for number in (1, 2):
        project.retrospect(number)
    share(project, team.inbox / "ann")
    with open_run(project.workspace) as run:
        forget(run, "s001")
    assert share(project, team.inbox / "ann").removed == ["s001"]
    assert [path.name for path in team.inbox.rglob("*.json")] == ["s002.json"]


def test_the_dashboard_across_all_lists_the_projects(team):
    for sender, outcome in (("ann/shop", "success"), ("bob/shop", "failure"), ("ann/blog", "success")):
        send(team, f"{sender}/retrospections/a.json", session_id=sender, outcome=outcome)
    run = Run(Workspace.in_team(team, "everyone"), Store("sqlite://"), RunOptions())
    for step in up_to("dashboard"):
        PIPELINE.run_step(step, run)
    assert re.findall(r"\| (shop|blog) \| (\d) \| (\d+)%", run.workspace.dashboard.read_text()) == [
        ("shop", "2", "50"),
        ("blog", "1", "100"),
    ]


def test_a_folder_with_the_set_group_id_bit_lets_its_group_read(team, project):
    project.retrospect(1)
    (folder := team.inbox / "ann").mkdir()
    folder.chmod(0o2750)
    share(project, folder)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o777 for path in folder.rglob("*")} == {0o750, 0o640}


def test_what_cannot_be_read_is_listed_and_costs_nothing_else(team, project):
    project.learn(1, "Pin the compiler")
    share(project, team.inbox / "ann")
    folder = team.inbox / "ann" / "shop" / "sessions"
    sound = (folder / "s001.json").read_text()
    (folder / "cut.json").write_text(sound[:50])
    (folder / "newer.json").write_text(sound.replace('"format": 1', '"format": 2'))
    (folder / "range.json").write_text(sound.replace("0.9", "9"))
    (folder / "link.json").symlink_to(team.settings_file)
    send(team, "ann/shop/loose.json")
    for name in ("ann/loose.json", "loose.json", "ann/shop/sessions/raw.jsonl"):
        send(team, name)
    store = read_inbox(team, "everyone")
    causes = {
        "ann/shop/sessions/cut.json": "not a shared session",
        "ann/shop/sessions/newer.json": "a newer retro-pipeline",
        "ann/shop/sessions/range.json": "confidence is out of range",
        "ann/shop/sessions/link.json": "outside its sender's inbox",
        "ann/shop/loose.json": "only the folders",
        "ann/loose.json": "only the folders",
        "loose.json": "only the folders",
        "ann/shop/sessions/raw.jsonl": "belongs in transcripts/",
    }
    assert {path: causes[path] in why for path, why in problems(store).items()} == dict.fromkeys(causes, True)
    assert store.values(Session, "session_id") == ["s001"]


def test_names_and_folders_are_checked(team, tmp_path):
    assert [name_in_team(one) for one in ("github.com/acme/shop", "C:\\My Work\\my shop\\", "/..")] == [
        "shop",
        "my-shop",
        "unknown",
    ]
    with pytest.raises(RetroError, match="--name"):
        own_name(Project(tmp_path / "blog").workspace, "../blog")
    for wrong in (team.root, team.inbox, team.inbox / "ann" / "shop"):
        with pytest.raises(RetroError, match="no person's folder"):
            checked_inbox(wrong)
