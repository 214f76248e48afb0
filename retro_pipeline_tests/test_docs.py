import json
import re
import runpy

import jsonschema
import pytest

from retro_pipeline.cli import team
from retro_pipeline.cli.app import app
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline_tests.project import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def schema(name):
    return json.loads((DOCS / "schemas" / f"{name}.json").read_text())


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, f"{path.name} is out of date; run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_is_in_the_manual():
    manual = (DOCS / "commands.md").read_text("utf-8")
    assert set(re.findall(r"^\| `retro (\w+)", manual, re.MULTILINE)) == {
        *(command.callback.__name__ for command in app.registered_commands),
        "team",
    }
    assert set(re.findall(r"^\| `retro team (\w+)", (DOCS / "teams.md").read_text("utf-8"), re.MULTILINE)) == {
        command.callback.__name__ for command in team.app.registered_commands
    }


def test_the_examples_work_and_match_the_schemas(project):
    project.write("example.json", example("inputs.md", "json"))
    project.set_policy(example("policy.md", "yaml"))
    findings = project.run()
    assert (findings.session_count, findings.skipped, findings.policy_warnings) == (1, [], [])
    jsonschema.validate(json.loads(example("inputs.md", "json")), schema("retrospection"))
    jsonschema.validate(read_policy(project.workspace.policy).policy.model_dump(), schema("policy"))
    (written,) = project.workspace.meta_retrospections.iterdir()
    jsonschema.validate(json.loads(written.read_text()), schema("meta-retrospection"))


def test_the_tracer_example_runs(project, monkeypatch):
    monkeypatch.chdir(project.root)
    exec(example("inputs.md", "python"), {"tasks": ["sort", "search"], "attempt": lambda task, phase: phase == 2})
    assert project.run().experiments[0].tasks_better == 2
