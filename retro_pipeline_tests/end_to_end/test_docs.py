"""The manual is current, and its examples work."""

import json
import os
import re
import shutil
import sys
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest
import typer

from benchmarks import results
from docs import generate
from docs.figures import fill
from retro_pipeline.cli.app import app
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.history import ingest
from retro_pipeline.orchestration.steps import FORMATS, PIPELINE
from retro_pipeline.simulation.crew import Task, write_run
from retro_pipeline.simulation.demo import write_demo
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.manual import DOCS, PAGES, example, examples, shell_lines, typed
from retro_pipeline_tests.helpers.project import START, Project, hour

# These install software, start or need a server, or run the tests and benchmarks themselves.
NOT_RUN = re.compile(
    r"make |python3? -m |source |pipx? |claude |cypher-shell |rsync |chmod |sudo |\.venv/|export RETRO_TEAM"
    r"|retro (dev|team (?!share))"
)
ASKS = re.compile(r"retro (enforce|rules --draft) ")
CHECKED, UNCHECKED = "Run the tests before you finish.", "Our package manager is pnpm, so always go through it."


def schema(name):
    return json.loads((DOCS / "schemas" / f"{name}.json").read_text())


def test_generated_pages_and_figures_are_current():
    filled = {path: page.text for path, page in generate.pages_with_figures().items()}
    for path, text in (generate.pages() | filled).items():
        assert path.read_text("utf-8") == text, f"{path.name} is out of date; run `make docs`"


def test_every_marked_figure_has_a_saved_result():
    assert [problem for page in generate.pages_with_figures().values() for problem in page.problems] == []


def test_every_saved_table_is_in_the_manual():
    saved = {(path.stem, title) for path in results.RESULTS.glob("*.json") for title in results.saved_tables(path.stem)}
    assert saved - {one for page in generate.pages_with_figures().values() for one in page.shown} == set()


@pytest.fixture
def saved_race(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results")
    table = results.Table("Race: 3 laps", ["Runner", "Time, s"], [["`ours`", 1.5], ["Ours, cold", 2.0]])
    results.report("race", [table], save=True)


def test_a_table_and_a_cell_are_filled_in_and_then_stay(saved_race):
    page = fill("It takes <!--race/race-*/ours/time-s-->9<!--/--> s.\n\n<!--table:race/*-laps-->old<!--/table-->")
    assert "-->1.50<!--/--> s." in page.text and "| Ours, cold | 2.00 |" in page.text and "-->old" not in page.text
    assert (page.shown, page.problems, fill(page.text).text) == ({("race", "Race: 3 laps")}, [], page.text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<!--table:walk/*-->old<!--/table-->", "nothing is saved for walk"),
        ("<!--table:race/walk-->old<!--/table-->", "matches 0 of: race-3-laps"),
        ("In <!--race/*/ours*/time-s-->9<!--/-->", "must match one row, and matches 2"),
        ("In <!--race/*/ours/speed-->9<!--/-->", "must match one column"),
        ("In <!--race/*/ours-->9<!--/-->", "malformed"),
        ("<!--table:race/*-->\nProse.\n<!--table:walk/*-->old<!--/table-->", "lacks its other end"),
        ("- <!--race/*/ours/time-s-->1.50<!--/--> s", "must not begin a line"),
    ],
)
def test_a_figure_that_cannot_be_filled_in_is_named_and_left_alone(saved_race, text, said):
    page = fill(text)
    assert said in " ".join(page.problems) and page.text == text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], target


def test_every_page_is_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_the_source_example_reads_its_files(project, monkeypatch):
    module = {}
    exec(example("architecture.md", "python"), module)
    # Someone who follows the page has added it already.
    others = [one for one in FORMATS if one.name != module["FORMAT"].name]
    monkeypatch.setitem(
        vars(PIPELINE["ingested_sources"]), "compute", ingest.ingest_step([*others, module["FORMAT"]]).compute
    )
    project.put("outcomes/a.txt", "success Fix the cart with password=hunter2hunter2")
    project.put("outcomes/b.txt", "great Fix the cart")
    (skipped,) = project.run().skipped
    (session,) = project.rows("sessions")
    assert (session["outcome"], "hunter2" in session["intent"], "great" in skipped.reason) == ("success", False, True)


def test_the_examples_work_and_match_the_schemas(project):
    project.write("example.json", example("inputs.md", "json"))
    project.set_policy(example("policy.md", "yaml"))
    findings = project.run()
    assert (findings.session_count, findings.skipped, findings.policy_warnings) == (1, [], [])
    jsonschema.validate(json.loads(example("inputs.md", "json")), schema("retrospection"))
    jsonschema.validate(read_policy(project.workspace).policy.model_dump(), schema("policy"))
    (written,) = project.workspace.meta_retrospections.iterdir()
    jsonschema.validate(json.loads(written.read_text()), schema("meta-retrospection"))


def test_the_tracer_example_runs(project, monkeypatch):
    monkeypatch.chdir(project.root)
    exec(example("inputs.md", "python"), {})
    assert project.run().experiments[0].tasks_better == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_is_named_exists(page):
    inline = re.findall(r"`(retro [^`]+)`", page.read_text("utf-8"))
    for line in (*inline, *(one for one in shell_lines(page) if re.match(r"(\.venv/bin/)?retro ", one))):
        command, (_, *words) = typer.main.get_command(app), line.partition("#")[0].split()
        while hasattr(command, "commands") and words and re.fullmatch(r"[a-z]+", words[0]):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= {*options, "--help"}, line


def test_the_policy_examples_are_valid(project):
    for page in PAGES:
        for text in (one for one in examples(page, "yaml") if not one.startswith("rule-")):
            project.set_policy(text)
            assert not read_policy(project.workspace).warnings, page.name


def write_history_of_a_reader(home):
    """The demo's history as `~/code/shop`, with written rules and the files that the examples name."""
    shop = Project(home / "code" / "shop")
    write_demo(shop.workspace)
    shop.put("CLAUDE.md", f"- {CHECKED}\n- {UNCHECKED}\n")
    git(shop.root, "add", "CLAUDE.md")
    git(shop.root, "commit", "--message", "Add rules", at=START - timedelta(days=1))
    shop.transcript(0).run_tests(passed=True).write(home / "exported-sessions")
    for number in range(12):
        other = Transcript(f"other-{number}", hour(number), cwd=f"/srv/project-{number % 2}")
        other.prompt("Fix the cart").run_tests(passed=True).write(claude_projects() / "others")
    shop.retro("run")
    shop.put("retrospection.json", example("inputs.md", "json"))
    return shop


@pytest.fixture(scope="module")
def prepared_home(tmp_path_factory):
    """Gives the variables of a scratch home, its project, and a copy from which to restore it."""
    home, copy = tmp_path_factory.mktemp("reader"), tmp_path_factory.mktemp("copy") / "home"
    variables = {
        "HF_HOME": os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        **{"HOME": str(home), "USER": "ann", "TZ": "UTC", "RETRO_HOME": str(home / "retro")},
        **{"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")},
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        shop = write_history_of_a_reader(home)
    return variables, shop, shutil.copytree(home, copy, symlinks=True)


@pytest.fixture
def shop(prepared_home, monkeypatch):
    variables, shop, copy = prepared_home
    shutil.rmtree(variables["HOME"])
    shutil.copytree(copy, variables["HOME"], symlinks=True)
    monkeypatch.delenv("RETRO_PROJECT")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return shop


def own_ids(shop, page):
    """The ids that a reader would put in place of the examples'."""
    rules = {row["text"]: row["rule_id"] for row in shop.rows("rules")}
    return {
        "rule-0a1b2c3d4e": rules[UNCHECKED if page.name == "how-to-enforce.md" else CHECKED],
        "pat-0123456789": max(shop.rows("patterns"), key=lambda row: row["cost"])["pattern_id"],
        "les-0123456789": next(row["lesson_id"] for row in shop.rows("lessons") if row["state"] == "active"),
        **dict.fromkeys(("3f2a9c1e", "0a1b2c3d"), "sim-1-0048"),
    }


def runnable_lines(page):
    return [line for line in shell_lines(page) if not NOT_RUN.match(line)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if runnable_lines(page)], ids=lambda page: page.name)
def test_the_commands_run_as_written(shop, page):
    ids, said = own_ids(shop, page), ""

    def with_own_ids(text):
        return re.sub("|".join(ids), lambda found: ids[found[0]], text)

    shop.put("checks.yaml", with_own_ids(example("how-to-enforce.md", "yaml")))
    for folder in set(re.findall(r"retro crew (\S+)", "\n".join(runnable_lines(page)))):
        write_run(shop.root / folder, [Task()], START)
    for line in runnable_lines(page):
        if line.startswith("(umask") and not shutil.which("sqlite3"):
            continue
        code, output = typed(with_own_ids(line), "y" if ASKS.match(line) else None, cwd=shop.root)
        # The doctor exits with 1 on a page that has not installed the hooks.
        assert code == 0 or (code == 1 and line.startswith("retro doctor")), f"{line}\n{output}"
        assert "Traceback" not in output
        if line.startswith("retro enforce"):
            ids["IMP-007"] = re.search(r"(IMP-\d+) is approved", output)[1]
        if written := re.search(r"“Run the tests before every commit.*?\[(rule-\w+)\]", output):
            ids["rule-0a1b2c3d4e"] = written[1]
        said += output
    if page.name == "quick-start.md":
        assert "1 rule is enforced" in said and "problem" not in said.partition("1 rule is enforced")[0][-80:]
        assert "This call was not run" in output


@pytest.mark.slow
@pytest.mark.parametrize("page", ["dagster.md", "methods.md", "reflection.md", "tables.md"])
def test_the_other_python_examples_run(shop, page):
    shop.put("example.py", example(page, "python"))
    code, output = typed("python example.py", cwd=shop.root)
    assert code == 0, output
