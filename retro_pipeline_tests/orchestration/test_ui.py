"""What a person does in Dagster's UI, in Chromium under a plain `dagster dev`. Screenshots go to the scratch folder."""

import re
import shutil
import sys
from dataclasses import replace

import pytest

from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline_tests.helpers.project import CHECKOUT
from retro_pipeline_tests.helpers.samples import SHORT_STORY
from retro_pipeline_tests.helpers.servers import chromium, dagster_ui, graphql, wait_for

pytestmark = pytest.mark.slow

PATIENCE = 120_000  # milliseconds


class Ui:
    def __init__(self, page, address, folder):
        self.page, self.address, self.folder = page, address, folder
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())

    def open(self, path):
        self.page.goto(self.address + path)

    def click(self, button):
        self.page.get_by_role("button", name=re.compile(button)).first.click()

    def shows(self, *texts, screenshot=None):
        for text in texts:
            self.page.get_by_text(text).locator("visible=true").first.wait_for()
        if screenshot:
            self.page.wait_for_timeout(1000)
            self.page.screenshot(path=self.folder / f"{screenshot}.png")

    def runs(self, count):
        """Waits until so many runs have ended, and gives them, the newest first."""

        def ended():
            self.page.wait_for_timeout(100)  # the page's requests pass only while Playwright has the turn
            query = (
                "{ runsOrError { ... on Runs { results { id status jobName assetMaterializations { partition } } } } }"
            )
            runs = graphql(self.address, query)["runsOrError"]["results"]
            return len(runs) >= count and {run["status"] for run in runs} <= {"SUCCESS", "FAILURE"} and runs

        runs = wait_for(ended, f"{count} runs")
        assert [run["status"] for run in runs] == ["SUCCESS"] * count
        return runs

    def unsynced(self):
        nodes = graphql(self.address, "{ assetNodes { assetKey { path } staleStatus } }")["assetNodes"]
        return {node["assetKey"]["path"][0] for node in nodes if node["staleStatus"] != "FRESH"}


def test_a_persons_jobs_in_the_ui(project, tmp_path):
    """One test, since starting the server takes longer than any of them."""
    write_history(project.workspace, simulate(replace(SHORT_STORY, sessions=40)))
    project.set_policy("version: spring")
    project.write("broken.json", "{")
    project.run()  # this instance has never heard of these batches
    project.workspace.dashboard.unlink()
    (checkout := tmp_path / "checkout").mkdir()
    for name in ("workspace.yaml", "dagster.yaml", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, checkout)
    with (
        dagster_ui([sys.executable, "-m", "dagster", "dev"], checkout, tmp_path / "dev.log") as address,
        chromium() as browser,
    ):
        ui = Ui(browser.new_page(viewport={"width": 1700, "height": 1300}), address, tmp_path)
        materialise_everything(ui, project)
        plot_the_figures(ui)
        read_a_batch(ui, project)
        derive_a_batch_again(ui, project)
        run_a_check_alone(ui)
        backfill_two_weeks(ui, project)
        see_a_changed_and_then_a_broken_policy(ui, project)
    assert (checkout / ".dagster").is_dir()


def materialise_everything(ui, project):
    ui.open("/asset-groups")
    ui.click("Materialize all")
    ui.click("Latest")
    ui.click("^Launch")
    (run,) = ui.runs(1)
    assert (ui.unsynced(), "Is it getting better?" in project.dashboard) == (set(), True)
    ui.open(f"/runs/{run['id']}?logs=step%3Aingested_sources")
    ui.shows(re.compile(r"Found \d+ input files"), "broken.json", screenshot="log")
    ui.open("/assets/patterns")
    ui.shows("session_count")


def plot_the_figures(ui):
    ui.open("/assets/batch_reports")
    ui.click("Plots")
    figures = ("success_rate", "friction_rate", "drift_score", "recurring_issue_rate", "learning_application_rate")
    ui.shows("When graphing values by partition", *figures, screenshot="plots")
    ui.page.locator("canvas").nth(len(figures) - 1).wait_for()


def read_a_batch(ui, project):
    meta = project.rows("batches")[7]
    ui.open("/assets/batch_reports?view=partitions&partition=batch-0008")
    ui.shows(f"Version spring ({meta['policy_id']})", screenshot="batch")
    for key, texts in (
        ("meta_retrospection", ["The drift score is", *(issue["title"][:30] for issue in meta["recurring_issues"])]),
        ("files", [f"{session_id}.json" for session_id in meta["sessions_analyzed"]]),
    ):
        row = ui.page.get_by_role("row").filter(has=ui.page.get_by_text(key, exact=True)).first
        if row.get_by_text("[Show Markdown]").count():
            row.get_by_text("[Show Markdown]").click()
        ui.shows(*texts, screenshot=key)
        ui.page.keyboard.press("Escape")


def derive_a_batch_again(ui, project):
    before = project.derived()
    ui.open("/locations/retro_pipeline/jobs/derive_batch/playground")
    # Until the partitions have loaded, a box without the sort button stands in, and what is typed into it is lost.
    ui.page.get_by_label("sort_by_alpha").wait_for()
    ui.page.get_by_placeholder("Partition").click()
    ui.page.keyboard.type("batch-0006")
    ui.page.get_by_text("batch-0006", exact=True).last.click()
    ui.shows("partition: batch-0006")  # the button works before the run has this tag
    ui.click("Launch Run")
    inner, *_ = ui.runs(3)
    ui.shows("batch-0006 and the batches after it were derived again", screenshot="derived")
    partitions = {one["partition"] for one in inner["assetMaterializations"]}
    assert {one for one in partitions if str(one).startswith("batch")} == {"batch-0006", "batch-0007", "batch-0008"}
    assert project.derived() == before


def run_a_check_alone(ui):
    ui.open("/assets/alerts?view=checks&checkDetail=drift_within_limit")
    ui.shows("thresholds.alert_on_drift_score", "In batch-0008", screenshot="check")
    ui.page.get_by_role("button", name=re.compile("Execute$")).click()
    assert ui.runs(4)[0]["assetMaterializations"] == []


def backfill_two_weeks(ui, project):
    for path in project.workspace.reports.glob("2026-01-*"):
        path.unlink()
    ui.open("/assets/weekly_report")
    ui.click("Materialize")
    ui.page.get_by_text("Show all partitions").click()
    ui.page.get_by_role("dialog").get_by_role("textbox").first.fill("[2026-01-05...2026-01-12]")
    ui.page.keyboard.press("Enter")
    ui.click("Launch backfill")
    ui.runs(5)
    assert sorted(path.name[:10] for path in project.workspace.reports.glob("2026-01-*")) == [
        "2026-01-05",
        "2026-01-12",
    ]
    ui.open("/assets/weekly_report?view=partitions&partition=2026-01-05")
    ui.page.get_by_text("[Show Markdown]").click()
    ui.shows("2026-01-05 to 2026-01-11", screenshot="report")


def see_a_changed_and_then_a_broken_policy(ui, project):
    assert ui.unsynced() == set()
    project.set_policy("version: summer")
    assert wait_for(ui.unsynced, "the sensor's next look") == {"policy"}
    ui.open("/assets/policy")
    ui.shows("Unsynced", "policy_file", screenshot="unsynced")
    project.set_policy("timezone: nowhere")
    ui.open("/locations/retro_pipeline/sensors/new_sessions")
    ui.page.get_by_role("row").filter(has_text="Failure").get_by_text("View", exact=True).first.click()
    ui.shows("'nowhere' is not a time zone", screenshot="tick")
