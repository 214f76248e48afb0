"""The terminal, the dashboard, the page, the note and `retro export` give the same figures and states."""

import html
import re
import shlex
import subprocess

import pytest

from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.workspace import Workspace, retro_home
from retro_pipeline.reports.page_sessions import gather_page_sessions
from retro_pipeline.simulation.demo import write_demo
from retro_pipeline.simulation.transcript import UNREAD, Transcript
from retro_pipeline_tests.helpers.project import Project, hour

GONE = "The deploy script timed out waiting for the lock"


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def unescaped(markdown):
    return " ".join(re.sub(r"[\\`*]", "", markdown).split())


@pytest.mark.slow
def test_every_report_gives_the_exported_figures_and_states(project):
    write_demo(project.workspace)
    # It begins before the demo's issues, and only later sessions of its own kind can show that it has stopped.
    for day in range(-3, 40):
        project.retrospect(24 * day + 1, failures=[GONE] if day < 5 else [])
    terminal = unescaped(project.retro("run", COLUMNS="400", LINES="400", FORCE_COLOR="1", NO_COLOR="1").stdout)
    terminal = " ".join(re.sub(r"\x1b\[[\d;]*m", "", terminal).split())
    sessions, patterns, proposals = (project.json("export", name) for name in ("sessions", "patterns", "proposals"))
    days = sorted(one["timestamp"][:10] for one in sessions)
    note = unescaped(project.retro("report", "--since", days[0], "--until", days[-1]).stdout)
    dashboard, source = unescaped(project.dashboard), project.workspace.page.read_text("utf-8")
    overview = re.search(r'(?s)<div data-views="0-all">(.*?)\n</div>\n</div>', source)[1]
    issues = re.search(r'(?s)<section id="issues".*?<div data-views="0-all">(.*)</section>', source)[1]

    def total(column):
        return sum(one[column] or 0 for one in sessions)

    trend = project.json("export", "batches")[-1]["measures"]["pushback"]["trend"]
    before, after = (f"{trend[side]['value']:.0%}" for side in ("before", "after"))
    assert trend["verdict"] == "improving" and "Pushback improving" in plain(overview)
    for text in (terminal, dashboard, plain(overview), note):
        assert f"{len(sessions)} sessions" in text
        assert re.search(rf"{before}[^%]*(\d+%\) )?(to|→) (an estimated )?{after}", text)
    pushback = f"{total('expected_pushbacks') / total('follow_ups'):.0%}"
    for text in (plain(overview), note):
        assert re.search(rf"{pushback}\D{{1,12}}(\d+ of )?{total('follow_ups')} follow-ups", text)
        assert f"${total('cost_usd') / total('prompts'):.2f}" in text
    for text in (terminal, dashboard, plain(source), note):
        assert f"${total('cost_usd'):,.0f}" in text

    recurring = [one for one in patterns if one["is_convincing"]]
    assert {one["state"] for one in recurring} >= {"ongoing", "resolved"}
    assert f"{len(recurring)} recurring issues came up" in plain(issues)
    for one in recurring:
        title, count = re.escape(unescaped(one["title"])), one["session_count"]
        row = plain(re.search(rf'(?s)data-subject="{one["pattern_id"]}">(.*?)</summary>', issues)[1])
        assert re.match(rf"{title} {one['state']} In \d+% \({count} of {len(sessions)};", row)
        is_gone = one["state"] == "resolved"
        listing = rf"Resolved .*{title}: {count} " if is_gone else rf"(?i){title} {one['state']}: \d+ times in {count} "
        assert re.search(listing, dashboard)
        for found in re.findall(
            rf"{title}”?[:,]? \(?(?:in |\d+ of your turns in )?(\d+) sessions", f"{terminal} {note}"
        ):
            assert int(found) == count
        if found := re.search(rf"New issue: “{title}”[^\[]*", note):
            assert ("It is no longer seen" in found[0]) == is_gone
    gone = [unescaped(one["title"]) for one in recurring if one["state"] == "resolved"]
    assert sum(f"No longer seen: {title}" in terminal for title in gone) == terminal.count("No longer seen") > 0
    first_days = ("--since", days[0], "--until", days[2])
    early, page = (project.retro("report", *first_days, "--format", form).stdout for form in ("md", "html"))
    assert re.search(rf"{GONE} resolved In [^)]*\(3 of [^)]*\) of sessions; new in this period", plain(page))
    early = unescaped(early)
    assert re.search(rf"New issue: “{GONE}”, in 3 sessions\. It is no longer seen", early)

    waiting = [one for one in proposals if one["state"] == "open"]
    assert f"decide on {len(waiting)} proposals" in terminal and f"Proposals ({len(waiting)})" in source
    assert {*re.findall(r"### ([A-Z]+-\d+): ", dashboard)} == {one["id"] for one in waiting}
    assert {*re.findall(r'class="card open" data-subject="(\S+)"', source)} == {one["id"] for one in waiting}
    assert f"And {len(waiting) - 3} more." in note.partition("Needs a decision")[2]


def test_an_issue_that_an_alert_names_is_listed_however_cheap_it_is(project):
    names = [f"tool{chr(97 + number % 26)}{chr(97 + number // 26)}" for number in range(33)]
    for number in range(14):
        transcript = project.transcript(24 * number)
        for name in names if number > 10 else names[1:]:
            transcript.call("Bash", name, f"Exit code 127\nbash: {name}: command not found", is_error=True)
        project.save(transcript)
    findings = project.run()
    (cheapest,) = (one["pattern_id"] for one in project.rows("patterns") if names[0] in one["title"])
    assert cheapest in [alert.subject for alert in findings.alerts]
    assert f"retro audit {cheapest}" in project.dashboard
    assert f'data-subject="{cheapest}"' in project.workspace.page.read_text("utf-8")


def test_evidence_has_its_whole_path_and_the_day_of_its_line(project):
    for number in range(3):
        start = hour(24 * 10 * number)
        transcript = Transcript(f"s{number}", start, str(project.root), seconds_apart=24 * 3600).prompt("Do it")
        path = project.save(transcript.call("Edit", "a.py", UNREAD, is_error=True))
    project.run()
    day = hour(24 * 21).date()
    assert f"({day}, `{path}:3`)" in project.dashboard
    assert f"{day}, in Do it {path}:3" in plain(project.workspace.page.read_text("utf-8"))


def test_the_costs_of_a_timelines_turns_add_up_to_its_session(project):
    transcript = Transcript("s1", hour(0), str(project.root), model="claude-sonnet-4-5").prompt("Fix the cart")
    transcript.usage = {"output_tokens": 10_000}
    project.save(transcript.call("Read", "a.py").call("Edit", "a.py").prompt("And the total").reply("Done"))
    (session,) = project.run().sessions
    first, second = (turn["cost_usd"] for turn in project.json("show", "s1")["exchanges"])
    assert (first, first + second) == pytest.approx((2 * second, session.cost_usd)) and second > 0


def test_a_session_that_the_page_names_is_the_last_to_be_left_out(project):
    for number in range(30):
        project.retrospect(number)
    findings = project.run()
    with project.store() as store:
        found = gather_page_sessions(store, findings.policy.zone, {"s003"}, [findings.sessions], room=1000)
    assert [re.search(r"s\d+", row)[0] for row in found.rows[:3]] == ["s003", "s029", "s028"]
    assert sum(map(len, found.rows + found.timelines)) <= 1000 and len(found.rows) < 30


def commands_in(workspace, terminal):
    reports = [path.read_text("utf-8") for path in (workspace.dashboard, *workspace.reports.glob("*.md"))]
    page = re.findall(r'<code class="command">(.*?)</code>', workspace.page.read_text("utf-8"))
    found = [re.findall(r"[`(](retro [^`)]*)[`)]", text) for text in (terminal, *reports)]
    return [[plain(one) for one in page], *found]


@pytest.mark.slow
def test_the_demos_commands_leave_the_project_around_it_alone(tmp_path):
    project = Project(tmp_path / "my shop")
    project.miss_migration(range(10))
    project.run()
    terminal, demo = project.retro("demo").stdout, Workspace(project.workspace.state / "demo")
    for commands in commands_in(demo, terminal):
        assert commands and all(shlex.split(one)[-2] == "--project" for one in commands), commands
    approval = next(one for one in commands_in(demo, terminal)[0] if one.startswith("retro approve IMP-001"))
    subprocess.run(project.command(*shlex.split(approval)[1:]), cwd=project.root, check=True, capture_output=True)
    states = [{row["id"]: row["state"] for row in one.rows("proposals")} for one in (project, Project(demo.root))]
    assert [one["IMP-001"] for one in states] == ["open", "approved"]


@pytest.mark.slow
def test_the_commands_for_all_projects_run_from_anywhere(project):
    everything = Project(retro_home(), all_projects=True)
    for day in range(12):
        transcript = Transcript(f"s{day}", hour(24 * day), f"/code/p{day % 2}").prompt(f"Do task {day}")
        everything.save(transcript.call("Bash", "jq .", "Exit code 127\nbash: jq: command not found", is_error=True))
    terminal = project.retro("run", "--all-projects").stdout
    commands = {one for own in commands_in(everything.workspace, terminal) for one in own}
    complete = [one for one in commands if not re.search(r"\b[A-Z]{2,}\b", one)]
    assert len(complete) > 2
    for command in complete:
        project.retro(*shlex.split(command)[1:])
    assert all(one.endswith(("--all-projects", "--project DIR")) for one in commands)


def test_a_command_names_its_store_only_where_the_reader_would_get_another(project, tmp_path, monkeypatch):
    text = "Run `retro review` (retro audit a-1); `retro demo` is apart. It said “use `retro run`”."
    monkeypatch.delenv("RETRO_PROJECT")
    monkeypatch.chdir(project.root)
    assert Commands.from_this_shell(project.workspace).within(text) == text
    monkeypatch.chdir(tmp_path)
    there = f"--project {project.root.relative_to(tmp_path)}"
    expected = (
        f"Run `retro review {there}` (retro audit a-1 {there}); `retro demo` is apart. It said “use `retro run`”."
    )
    assert Commands.from_this_shell(project.workspace).within(text) == expected
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Commands.from_anywhere(project.workspace)("show", "a; b") == f"`retro show 'a; b' --project ~/{there[10:]}`"
