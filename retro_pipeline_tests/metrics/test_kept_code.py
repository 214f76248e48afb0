"""Kept code, on synthetic sessions and real git repositories."""

import multiprocessing
import os
import shutil
import subprocess
from datetime import timedelta

import pytest

from retro_pipeline.api.forgetting import forget
from retro_pipeline.core.checkouts import work_tree_around
from retro_pipeline.core.team import PROJECTS, Team
from retro_pipeline.core.workspace import Workspace, claude_projects
from retro_pipeline.engine.graph import Graph
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run, RunOptions, open_run
from retro_pipeline.integrations.team.sharing import share_sessions
from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline.metrics.kept_code import git_commits, notes, step
from retro_pipeline.metrics.kept_code.git_history import read_history
from retro_pipeline.metrics.kept_code.matching import Text, in_context, squeezed_lines
from retro_pipeline.metrics.kept_code.repository import Repository
from retro_pipeline.orchestration.backlog import find_unread, measure_backlog
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.figures import Trend
from retro_pipeline.records.history import Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.store.store import Store
from retro_pipeline_tests.helpers.edits import Work
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.project import START, Project, up_to

STEPS = up_to("kept_code")


def day(number):
    return START + timedelta(days=number)


def code(name, count=4, first=0):
    return "".join(f'{name}_{index} = compute("{name}", {index})\n' for index in range(first, first + count))


class Shop(Project):
    def begin(self):
        git(self.root, "init", "--quiet", "--initial-branch=main")
        self.commit(-1, {"src/old.py": code("old"), ".gitignore": "build/\n"})
        return self

    def git(self, number, *arguments):
        return git(self.root, *arguments, at=day(number))

    def commit(self, number, files=None):
        for name, text in (files or {}).items():
            self.put(name, text)
        self.git(number, "add", "--all")
        self.git(number, "commit", "--quiet", "--allow-empty", "--message", f"Work of day {number}")

    def switch(self, *arguments):
        git(self.root, "switch", "--quiet", *arguments)

    def session(self, name, number=0, cwd=None):
        return Work(name, day(number), cwd=cwd or str(self.root)).prompt("Add the feature")

    def wrote(self, *names, number=0):
        for name in names:
            self.save(self.session(name, number).create(f"src/{name}.py", code(name)))

    def judge(self, number=30):
        with open_run(self.workspace) as run:
            run.now = day(number)
            self.judged = PIPELINE.run_steps(run, STEPS)["kept_code"].worked_on
            self.version = run.store.versions().get("kept_code")
            return {row.session_id: row for row in run.store.select(KeptCode)}

    def clone(self, name, *options):
        git(self.root, "config", "uploadpack.allowFilter", "true")
        git(self.root.parent, "clone", "--quiet", *options, self.root.as_uri(), name)
        clone = Shop(self.root.parent / name)
        clone.workspace.remember_transcripts([claude_projects()])
        return clone


def counts(row):
    return row.lines_written, row.lines_committed, row.lines_kept, row.lines_rewritten, row.lines_on_branch


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop").begin()


@pytest.fixture
def git_calls(monkeypatch):
    calls, start = [], subprocess.Popen.__init__

    def counting(process, command, *arguments, **options):
        calls.append(command)
        start(process, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", counting)
    return calls


def test_lines_are_followed_through_what_git_does_to_commits(shop):
    shop.wrote("squashed", "rebased", "moved", "reverted", "unmerged", "late", "dropped", "halved", "styled")
    for name in ("squashed", "rebased", "unmerged", "late"):
        shop.switch("--create", name, "main")
        shop.commit(1, {f"src/{name}.py": code(name)})
    shop.switch("main")
    shop.commit(1, {f"src/{name}.py": code(name) for name in ("moved", "halved", "styled")})
    shop.commit(1, {"src/reverted.py": code("reverted")})
    shop.git(2, "revert", "--no-edit", "HEAD")
    shop.git(2, "merge", "--squash", "squashed")
    shop.git(2, "mv", "src/moved.py", "elsewhere.py")
    styled = "".join(f"\tstyled_{index}=compute(\r\n\t\t'styled',\r\n\t\t{index},\r\n\t);\r\n" for index in range(4))
    shop.commit(2, {"src/halved.py": code("halved", 2) + code("halved", 2, first=20), "src/styled.py": styled})
    shop.git(3, "rebase", "--quiet", "main", "rebased")
    shop.switch("main")
    shop.git(3, "merge", "--ff-only", "rebased")
    shop.git(3, "branch", "-D", "squashed", "rebased")
    commit = shop.git(3, "rev-parse", "HEAD").strip()
    shop.git(8, "merge", "--no-ff", "--no-edit", "late")
    shop.commit(9, {"src/squashed.py": ""})
    shop.switch("--orphan", "checkpoints")
    shop.commit(1, {"src/dropped.py": code("dropped")})
    shop.switch("main")
    rows = shop.judge()
    assert {name: counts(row) for name, row in rows.items()} == {
        **dict.fromkeys(("squashed", "rebased", "moved", "styled"), (4, 4, 4, 0, 0)),
        **dict.fromkeys(("unmerged", "late"), (4, 4, 0, 0, 4)),
        "reverted": (4, 4, 0, 4, 0),
        "halved": (4, 4, 2, 2, 0),
        "dropped": (4, 0, 0, 0, 0),
    }
    assert {(row.note, row.judged_at_commit) for row in rows.values()} == {(None, commit)}
    assert (rows["halved"].lost_by_file, rows["moved"].lost_by_file) == ({"src/halved.py": 2}, {})
    with shop.store() as store:
        assert store.values(Session, "lines_written lines_kept", session_id="halved") == [(4, 2)]


@pytest.mark.parametrize(
    ("written", "found", "is_there"),
    [
        ("total = price(\n    first_item_of_cart,\n    tax)", "total = price(first_item_of_cart, tax)", True),
        (
            "# Prices are in cents, since\n# floats round badly.",
            "# Prices are in\n# cents, since floats\n# round badly.",
            True,
        ),
        ("const twice = value => value * 2", "const twice = (value) =>\n  value * 2;", True),
        ("total = price_of(cart)", "total = price_of(cart) + tax", False),
        ("total = price_of(cart, 1)", "total = price_of(cart, 10)", False),
        ("total = price_of(cart)", "# total = price_of(cart)", False),
    ],
)
def test_a_reformatted_line_is_the_same_and_a_changed_one_is_not(written, found, is_there):
    assert {Text(found.encode()).has(line) for line in in_context(squeezed_lines(written.encode()))} == {is_there}


def test_only_new_telling_lines_that_were_left_standing_in_the_repository_count(shop):
    work = shop.session("busy").create("src/new.py", code("new") + "}\n\nelse:\n" + code("draft"))
    work.replace("src/new.py", code("draft"), code("better", 1))
    work.create("src/old.py", code("old") + code("added", 2))
    work.replace("src/other.py", code("shifted"), "").replace("src/new.py", "else:\n", code("shifted"))
    work.create("src/twice.py", code("first")).create("src/twice.py", code("second", 1))
    work.create("src/key.py", 'connect("postgres://admin:s3cr3tPassw0rd@db.example.com/shop")\n')
    work.create("src/failed.py", code("failed"), is_error=True)
    work.create("scratch/try.py", code("scratch")).call("Bash", "rm -r scratch")
    work.create("build/made.py", code("made")).create("/tmp/notes/old.py", code("outside"))
    shop.save(work)
    helper = Work("agent-helper", day(0.01), cwd=str(shop.root)).create("src/helper.py", code("helper", 3))
    for record in helper.records:
        record |= {"sessionId": "busy", "isSidechain": True, "agentId": "helper"}
    helper.write(shop.save(work).with_suffix("") / "subagents")
    files = {"new": code("new") + code("better", 1), "old": code("old") + code("added", 2), "helper": code("helper", 3)}
    shop.commit(1, {f"src/{name}.py": text for name, text in files.items()})
    shop.commit(8)
    (row,) = shop.judge().values()
    assert (counts(row), row.lost_by_file) == ((11, 10, 10, 0, 0), {"src/twice.py": 1})


def test_transcripts_may_come_from_other_checkouts(shop):
    shop.workspace.remember_transcripts([claude_projects()])
    inside = shop.session("inside", cwd="/home/someone/store/src").create("inside.py", code("inside"))
    shop.save(inside.create("/home/someone/store/top.py", code("top", 2)))
    beside = shop.session("beside", cwd="/home/someone/store").create("/work/tree/src/beside.py", code("beside"))
    beside.create("/work/tree/src/lost.py", code("lost", 1)).create("/work/other/src/old.py", code("other"))
    shop.save(beside)
    shop.save(shop.session("foreign", cwd="/home/someone/blog").replace("posts/list.py", code("was"), code("is")))
    shop.commit(1, {"src/inside.py": code("inside"), "src/beside.py": code("beside")})
    shop.commit(8)
    rows = shop.judge()
    assert (counts(rows["inside"]), rows["inside"].lost_by_file) == ((6, 4, 4, 0, 0), {"top.py": 2})
    assert (counts(rows["beside"]), rows["beside"].lost_by_file) == ((5, 4, 4, 0, 0), {"src/lost.py": 1})
    assert (rows["foreign"].lines_kept, rows["foreign"].note) == (None, notes.OTHER_REPOSITORY)


def test_the_figures_are_null_until_they_can_be_known_and_then_cost_nothing(tmp_path, git_calls):
    shop, unknown = Shop(tmp_path / "shop"), (4, None, None, None, None)
    shop.wrote("cart")
    assert (counts(row := shop.judge(2)["cart"]), row.note) == (unknown, notes.NO_REPOSITORY)
    shop.begin().commit(1, {"src/cart.py": code("cart")})
    assert (counts(row := shop.judge(6)["cart"]), row.note) == (unknown, notes.TOO_EARLY)
    with open_run(shop.workspace) as run:
        backlogs = [
            measure_backlog(run.store, find_unread(run.workspace, run.store), run.policy, day(n)) for n in (6, 8)
        ]
    assert [backlog.has_code_to_judge for backlog in backlogs] == [False, True]
    assert (counts(row := shop.judge(8)["cart"]), row.note) == (unknown, notes.NOT_UPDATED)
    shop.commit(9)
    assert (counts(row := shop.judge()["cart"]), row.note) == ((4, 4, 4, 0, 0), None)
    version = shop.version
    git_calls.clear()
    shop.judge()
    assert [command for command in git_calls if "ls-files" not in command] == []
    shop.commit(10, {"src/cart.py": ""})
    assert (shop.judge()["cart"], shop.judged, shop.version) == (row, 0, version)


def test_a_fetch_is_followed_and_the_branch_that_knows_more_counts(shop):
    shop.wrote("cart")
    shop.switch("--create", "cart")
    shop.commit(1, {"src/cart.py": code("cart")})
    shop.switch("main")
    clone = shop.clone("clone")
    clone.switch("--create", "local")
    clone.commit(9)
    assert clone.judge()["cart"].note == notes.NOT_UPDATED
    git(clone.root, "fetch", "--quiet")
    assert counts(clone.judge()["cart"]) == (4, 4, 0, 0, 4)
    shop.git(2, "merge", "--no-ff", "--no-edit", "cart")
    git(clone.root, "fetch", "--quiet")
    assert counts(clone.judge()["cart"]) == (4, 4, 4, 0, 0)
    clone.switch("main")
    clone.git(3, "merge", "--ff-only", "origin/main")
    clone.commit(3, {"src/cart.py": code("cart", 1)})
    rows = clone.judge()
    assert counts(rows["cart"]) == (4, 4, 1, 3, 0)
    with open_run(clone.workspace) as run:
        forget_batches(run.store)
        with run.store.transaction():
            run.store.delete(KeptCode)
    assert clone.judge() == rows


@pytest.mark.parametrize(
    ("option", "expected", "note"),
    [
        ("--depth=1", (4, None, None, None, None), notes.TOO_SHALLOW),
        ("--depth=2", (4, None, 3, None, None), notes.PARTLY_SHALLOW),
        ("--filter=blob:none", (4, None, 3, None, None), notes.PARTLY_LACKING),
        ("--filter=tree:0", (4, None, None, None, None), notes.LACKS_OBJECTS),
    ],
)
def test_an_incomplete_clone_gives_what_it_can_and_fetches_nothing(shop, option, expected, note):
    shop.wrote("cart")
    shop.commit(1, {"src/cart.py": code("cart")})
    shop.commit(2, {"src/cart.py": code("cart", 3)})
    shop.commit(8)
    clone = shop.clone("clone", option)
    objects = sorted((clone.root / ".git" / "objects").rglob("*"))
    assert (counts(row := clone.judge()["cart"]), row.note) == (expected, note)
    assert sorted((clone.root / ".git" / "objects").rglob("*")) == objects


def test_no_program_that_the_repository_names_is_run(shop, tmp_path):
    shop.wrote("cart")
    shop.commit(1, {"src/cart.py": code("cart"), ".gitattributes": "* diff=own filter=own\n"})
    shop.commit(8)
    for key in "core.fsmonitor core.pager diff.external diff.own.textconv filter.own.smudge filter.own.clean".split():
        git(shop.root, "config", key, f"touch {tmp_path / 'ran'}")
    assert (shop.judge()["cart"].lines_kept, (tmp_path / "ran").exists()) == (4, False)


def test_later_steps_go_back_to_the_first_batch_whose_figures_changed(shop):
    @per_batch(version=1, reads=(KeptCode,), writes=(Trend,))
    def reader(run, chunk):
        seen.extend(batch.batch_number for batch in chunk)

    seen, graph = [], Graph([*STEPS, reader])
    shop.set_policy("automation:\n  meta_retrospect_every_n_sessions: 2\n")
    shop.wrote("first", "second")
    shop.wrote("third", number=5)
    for number in (8, 9, 13):
        shop.commit(number)
        with open_run(shop.workspace) as run:
            graph.run_steps(run)
    assert seen == [1, 2, 2]


def test_counts_outlive_the_texts_and_go_with_a_forgotten_session(shop):
    shop.wrote("cart", "gone")
    shop.commit(1, {"src/cart.py": code("cart")})
    shop.commit(8)
    rows = shop.judge()
    shop.set_policy("history:\n  keep_texts_days: 10\n")
    with open_run(shop.workspace) as run:
        forget(run, "gone")
        forget_batches(run.store)
    assert shop.judge() == {"cart": rows["cart"]}
    assert set(shop.column("file_edits", "added")) == {""}


def test_with_all_projects_each_session_has_its_own_repository(shop, tmp_path):
    shop.wrote("cart")
    shop.save(shop.session("away", cwd="/home/someone/gone").create("src/cart.py", code("cart")))
    shop.commit(1, {"src/cart.py": code("cart")})
    shop.commit(8)
    rows = Shop(tmp_path / "retro-home", all_projects=True).judge()
    assert (rows["cart"].lines_kept, rows["away"].lines_kept, rows["away"].note) == (4, None, notes.NO_REPOSITORY)


def test_a_team_gets_the_counts_and_no_file_names(shop, tmp_path):
    shop.wrote("cart")
    shop.commit(1, {"src/cart.py": code("cart", 3)})
    shop.commit(8)
    row, team = shop.judge()["cart"], Team(tmp_path / "team")
    with shop.store() as store:
        share_sessions(store, team.inbox / "someone", "shop")
    (sent,) = team.inbox.rglob("*.json")
    assert "cart.py" not in sent.read_text("utf-8")
    with Store("sqlite://") as store:
        PIPELINE.run_steps(Run(Workspace.in_team(team, PROJECTS, "shop"), store, RunOptions()), STEPS)
        assert [counts(one) for one in store.select(KeptCode)] == [counts(row)] == [(4, 3, 3, 0, 0)]


def test_only_new_commits_are_read_and_the_history_is_as_if_read_whole(shop, tmp_path, monkeypatch):
    checkout, folder, asked, log = work_tree_around(str(shop.root)), tmp_path / "commits", [], git_commits._log
    monkeypatch.setattr(git_commits, "_log", lambda *given: asked.append(lines := log(*given)) or lines)

    def commits_asked_for():
        asked.clear()
        remembered, count = read_history(checkout, folder), sum(len(lines or ()) for lines in asked)
        shutil.rmtree(fresh := tmp_path / "fresh", ignore_errors=True)
        assert remembered.window(day(0), day(9)) == read_history(checkout, fresh).window(day(0), day(9))
        return count

    shop.commit(1, {"a.py": code("a")})
    assert (commits_asked_for(), commits_asked_for()) == (2, 0)
    shop.switch("--create", "side")
    shop.commit(2, {"b.py": code("b")})
    shop.git(2, "tag", "--annotate", "--message", "Release", "v1")
    shop.switch("main")
    shop.git(3, "branch", "-D", "side")
    assert (commits_asked_for(), len(read_history(checkout, folder).window(day(0), day(9)).revisions)) == (1, 2)
    shop.git(3, "tag", "--delete", "v1")
    assert commits_asked_for() == 0
    shop.git(4, "commit", "--amend", "--message", "Reworded")
    shop.git(4, "reflog", "expire", "--expire=all", "--all")
    shop.git(4, "gc", "--quiet", "--prune=now")
    assert commits_asked_for() == 2
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:-30])
    assert commits_asked_for() == 2
    shop.git(5, "replace", "--graft", "HEAD")
    assert commits_asked_for() == 1


@pytest.mark.parametrize(
    ("meanwhile", "judged_here", "kept"), [("nothing", 0, 6), ("a commit", 12, 7), ("a crash", 12, 6)]
)
def test_many_sessions_are_judged_by_another_process_unless_git_has_changed(
    shop, monkeypatch, meanwhile, judged_here, kept
):
    names, here, judge = [f"part{number}" for number in range(12)], [], Repository.judge
    shop.wrote(*names)
    shop.commit(1, {f"src/{name}.py": code(name) for name in names[:6]})
    shop.commit(20)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(Repository, "judge", lambda one, work: here.extend(work) or judge(one, work))
    if meanwhile == "a crash":
        monkeypatch.setattr(step, "_judge_all", lambda *_: os._exit(1))
    with open_run(shop.workspace) as run:
        run.now = day(30)
        PIPELINE.run_steps(run, STEPS[:-1])
        if meanwhile == "a commit":
            shop.git(2, "reset", "--quiet", "HEAD~1")
            shop.commit(2, {"src/part6.py": code("part6")})
            shop.commit(20)
        PIPELINE.run_steps(run, STEPS[-1:])
        lines_kept = [row.lines_kept for row in run.store.select(KeptCode)]
    assert (len(here), sorted(lines_kept)) == (judged_here, [0] * (12 - kept) + [4] * kept)
    assert not multiprocessing.active_children()
