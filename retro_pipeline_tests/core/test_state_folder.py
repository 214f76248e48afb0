"""Where the state lies, whose it is, and what it outlasts."""

import json
import os
import shutil
import stat
import subprocess

import pytest

from retro_pipeline.api.forgetting import forget
from retro_pipeline.core.changes import Changes
from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import write_output
from retro_pipeline.engine.run import open_run
from retro_pipeline.lessons.decisions import decide
from retro_pipeline.lessons.recording import record_retrospection
from retro_pipeline.proposals.journal import missing_changes
from retro_pipeline.records.lessons import Lesson
from retro_pipeline_tests.compatibility.releases import RELEASES
from retro_pipeline_tests.helpers.git import cloned, commit_all, git
from retro_pipeline_tests.helpers.project import MIGRATE, Project, up_to

CENTS, RETIRED = "Round cart totals to cents once", "Sort the imports by hand"
INDEX = up_to("lesson_index")


def record(project, session_id, insight):
    told = {"outcome": "success", "learnings": [{"insight": insight, "confidence": 0.9}]}
    return record_retrospection(project.workspace, json.dumps(told), session_id)


def status(project):
    return git(project.root, "status", "--porcelain", "--untracked-files=all")


def clean(project):
    git(project.root, "clean", "-xfd")
    return project


def rename(project):
    (target := project.root.parent / "moved").mkdir()
    return Project(project.root.rename(target / "store"))


@pytest.mark.parametrize("upheaval", [clean, pytest.param(rename, marks=pytest.mark.slow)])
def test_sessions_and_decisions_outlast(project, upheaval):
    commit_all(project.root)
    project.miss_migration(range(1, 6))
    gone, forgotten = project.save(project.stumble(30)), project.save(project.stumble(33))
    record(project, "retired", RETIRED)
    project.run()
    (approved,) = (one["id"] for one in project.proposals(type_="improvement") if MIGRATE in one["text"])
    with open_run(project.workspace) as run:
        forget(run, "s033")
        decide(run, run.store.first(Lesson, text=RETIRED), "retired", None, undo=False)
    with pytest.raises(RetroError, match="withdrawn"):
        project.decide("approve", approved)
    project.run()
    project.decide("approve", approved)
    assert MIGRATE in (project.root / ".claude/rules/retro.md").read_text()
    gone.unlink()
    record(project, "unread", CENTS)
    before = {*project.column("sessions", "session_id"), "unread"}

    project = upheaval(project)
    forgotten.touch()
    project.run()
    assert {*project.column("sessions", "session_id")} == before >= {"s030"} and "s033" not in before
    said = project.hook("SessionStart")
    assert CENTS in said and RETIRED not in said
    assert (project.root / ".claude/retro/dashboard.md").read_text() == project.dashboard
    with project.store() as store:
        assert [approved in one for one in missing_changes(project.workspace, store)] == [True] * (upheaval is clean)
    project.decide("undo", approved)
    assert project.column("journal", "action") == ["approve", "undo"]
    assert not (project.root / ".claude/rules/retro.md").exists()


def test_hooks_answer_right_after_git_clean_and_after_a_copy_each_has_its_own(project, tmp_path):
    commit_all(project.root)
    project.learn(0, CENTS)
    project.run(INDEX)
    copy = Project(shutil.copytree(project.root, tmp_path / "copy"))
    assert CENTS in clean(project).hook("SessionStart")
    copy.learn(3, MIGRATE)
    copy.run(INDEX)
    assert (len(project.rows("sessions")), len(copy.rows("sessions"))) == (1, 2)
    assert (copy.root / ".claude/retro").resolve() == copy.workspace.state


def test_a_project_below_the_checkouts_top_keeps_its_state_when_it_is_renamed(tmp_path):
    project = Project(tmp_path / "shop/packages/cart")
    commit_all(tmp_path / "shop")
    project.learn(0, CENTS)
    project.run(up_to("sessions"))
    moved = Project(project.root.rename(tmp_path / "shop/basket"))
    assert moved.column("sessions", "session_id") == ["s000"]
    git(tmp_path / "shop", "clean", "-xfd")
    assert Project(moved.root).column("sessions", "session_id") == ["s000"]


@pytest.mark.parametrize("has_cache", [False, True])
def test_a_run_leaves_nothing_in_git_status(project, has_cache):
    if has_cache:
        project.retrospect(0)
    commit_all(project.root)
    project.save(project.stumble(3))
    project.run(up_to("meta_retrospections"))
    assert list(project.workspace.meta_retrospections.iterdir()) and status(project) == ""


def test_after_git_clean_a_recorded_file_comes_back_with_its_edit_and_a_deleted_one_does_not(project):
    project.retrospect(0)
    commit_all(project.root)
    edited, deleted = record(project, "a", CENTS).path, record(project, "b", RETIRED).path
    edited.write_text(text := edited.read_text().replace(CENTS, MIGRATE))
    deleted.unlink()
    project.run(up_to("learnings"))
    clean(project).run(up_to("learnings"))
    assert (edited.read_text(), deleted.exists(), project.column("learnings", "insight")) == (text, False, [MIGRATE])


def test_a_project_goes_on_after_it_has_left_its_checkout_or_lost_it(tmp_path, caplog):
    project = Project(tmp_path / "shop/cart")
    commit_all(tmp_path / "shop")
    project.save(project.stumble(0))
    project.run(up_to("sessions"))
    moved = Project(project.root.rename(tmp_path / "cart"))
    assert moved.column("sessions", "session_id") == ["s000"]
    shutil.rmtree(tmp_path / "shop")
    moved.run(up_to("sessions"))
    assert "starts afresh" in caplog.text and moved.workspace.database.is_file()


def test_forgetting_removes_every_copy_that_we_made(project):
    for insight in (CENTS, RETIRED, MIGRATE):
        saved = record(project, "a", insight)
    shutil.copy(saved.replaced, project.retrospections)  # where the first release kept them
    project.run(up_to("sessions"))
    with open_run(project.workspace) as run:
        forget(run, "a")
    assert [*project.retrospections.iterdir(), *project.workspace.recorded.iterdir()] == [saved.path]


@pytest.mark.parametrize("is_put_in_git", [False, True])
def test_a_download_keeps_its_data_and_does_not_act(project, is_put_in_git):
    project.learn(0, CENTS)
    project.run(INDEX)
    state, notes = project.workspace.state, project.put("notes.txt", "Mine")
    settings = project.put(".claude/retro/dagster/dagster.yaml", "compute_logs: {module: planted, class: Log}")
    (state / "run.lock").unlink(missing_ok=True)
    (state / "run.lock").symlink_to(notes)
    project.workspace.set_trust(True)
    state.chmod(0o755)
    if is_put_in_git:
        git(project.root, "init", "--quiet")
    assert project.hook("SessionStart") == ""
    project.run(INDEX)
    assert (settings.exists(), notes.read_text(), len(project.rows("sessions"))) == (False, "Mine", 1)
    assert not project.workspace.trusts_clone


@pytest.mark.parametrize("link", [".claude", ".claude/cache", ".claude/cache/meta-retrospections", ".claude/retro"])
def test_no_write_follows_a_clones_link_to_a_folder(project, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside)
    clone = Project(cloned(project.root, tmp_path / "clone"))
    record(clone, "a", CENTS)
    clone.run()
    assert list(outside.iterdir()) == [] and CENTS in clone.hook("SessionStart")


@pytest.mark.parametrize("target", ["../notes.txt", ".git/config", "untracked.txt", "AGENTS.md"])
def test_a_clones_link_may_lead_only_to_the_clones_own_file(project, tmp_path, target):
    project.put("AGENTS.md", "Rules\n")
    (project.root / "CLAUDE.md").symlink_to(target)
    changes = Changes(root := cloned(project.root, tmp_path / "clone"))
    if target == "AGENTS.md":
        changes.set("CLAUDE.md", "More rules\n")
        changes.write()
        assert (root / "AGENTS.md").read_text() == "More rules\n"
    else:
        with pytest.raises(RetroError, match="came with the clone"):
            changes.set("CLAUDE.md", "More rules\n")


def test_what_git_tracks_is_known_in_any_letter_case_and_is_everything_where_git_fails(project, monkeypatch):
    project.put(".Claude/Retro/index.db", "")
    commit_all(project.root)
    own = project.put(".claude/own.json", "")
    assert Clone().has_any_in(project.root / ".claude/retro") and not Clone().has(own)
    monkeypatch.setenv("PATH", "")
    assert Clone().has(own)


def test_a_file_that_the_user_names_is_private(tmp_path):
    write_output(path := tmp_path / "out/report.md", "Text")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.fixture
def read_only(project):
    """A call that makes it so. Root writes whatever the permissions say, and needs a read-only mount."""

    def protect():
        if os.geteuid():
            subprocess.run(["chmod", "-R", "a-w", project.root], check=True)
        elif subprocess.run(["mount", "--bind", "-o", "ro", project.root, project.root]).returncode:
            pytest.skip("root may not mount here")

    yield protect
    subprocess.run(["chmod", "-R", "u+w", project.root] if os.geteuid() else ["umount", "--lazy", project.root])


@pytest.mark.slow
@pytest.mark.parametrize("is_of_the_first_release", [False, True])
def test_a_read_only_project_can_be_read(project, read_only, is_of_the_first_release):
    commit_all(project.root)
    if is_of_the_first_release:
        RELEASES[0].restore(project)
    else:
        project.learn(0, CENTS)
        project.run()
    read_only()
    assert project.json("export", "sessions") and project.json("lessons") and project.json("report")["report"]
    assert project.json("sessions")
    assert str(project.root) in project.retro("run", code=2).stderr
