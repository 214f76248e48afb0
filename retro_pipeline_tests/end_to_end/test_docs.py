"""The manual is current, and its examples work."""

import json
import re
import runpy

import jsonschema
import pytest

from retro_pipeline.history import ingest
from retro_pipeline.orchestration.steps import FORMATS, PIPELINE
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline_tests.helpers.manual import DOCS, example
from retro_pipeline_tests.helpers.project import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]


def schema(name):
    return json.loads((DOCS / "schemas" / f"{name}.json").read_text())


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, f"{path.name} is out of date; run `make docs`"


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
