"""The command that sets groups of sessions side by side."""

from datetime import datetime, time, tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Project, Since, Until, read_day, reading, times_between
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import counted, listed, span_of_days
from retro_pipeline.core.workspace import Workspace

if TYPE_CHECKING:
    from retro_pipeline.records.comparisons import Comparison, Group
    from retro_pipeline.reports.queries.groups import SideBySide
    from retro_pipeline.store.store import Store


def compare(
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="model, agent, person or project. Default: model.")
    ] = None,
    around: Annotated[
        str | None,
        typer.Option(metavar="DATE|RULE_ID", help="Compare before with after a day, a rule or an approved proposal."),
    ] = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Set groups of sessions side by side on every measure.

    Each group is compared with the largest, and each person's sessions with their own where that is possible. It is no
    trial: the groups had different tasks.

    Example: retro compare --by agent

    Example: retro compare --around 2026-02-06 --since 2026-01-20
    """
    from retro_pipeline.metrics.comparison_wording import ABOUT_PEOPLE, caveats, overall_verdict
    from retro_pipeline.records.history import Session
    from retro_pipeline.reports.queries import groups
    from retro_pipeline.sources.policy_file import read_policy
    from retro_pipeline.store.store import Between

    if by is not None and around is not None:
        raise RetroError("Give --by or --around, not both.")
    if (field := (by or "model").strip().lower()) not in groups.FIELDS:
        raise RetroError(f"--by {by}: sessions can be grouped by {listed(groups.FIELDS)}.")
    workspace = Workspace.locate(project, all_projects)
    zone: tzinfo = read_policy(workspace).policy.zone
    times = Between(*times_between(since, until, zone))
    with reading(workspace) as store:
        sessions = store.select(Session, timestamp=times)
        moment, subject = (None, field) if around is None else _moment(store, around.strip(), zone)
    if not (sessions or as_json):
        return say("There is no session in that period." if since or until else "There is no session yet.")
    found = groups.around(sessions, moment) if moment else groups.by_field(sessions, field)
    notes = [ABOUT_PEOPLE] * (field == "person")
    if as_json:
        told = [vars(one) | {"verdict": overall_verdict(one), "caveats": caveats(one)} for one in found.comparisons]
        print_json(
            {"by": None if moment else field, "around": moment, **vars(found), "comparisons": told, "notes": notes}
        )
        return
    for note in [*([f"Before and after {subject}."] if moment else []), *notes]:
        say(note)
    for comparison in found.comparisons:
        _print_comparison(comparison, zone, is_judged=field != "person")
    _print_the_rest(found, field)


def _moment(store: "Store", written: str, zone: tzinfo) -> tuple[datetime, str]:
    from retro_pipeline.reports.queries.groups import moment_of

    if found := moment_of(store, written):
        return found[0], f"{found[1]}, {found[0].astimezone(zone):%Y-%m-%d}"
    try:
        day = read_day("--around", written, zone)
    except RetroError as error:
        raise RetroError(f"{error} Nor is it the id of a rule or a proposal.") from None
    return datetime.combine(day, time.min, zone), f"the start of {day}"


def _print_comparison(comparison: "Comparison", zone: tzinfo, is_judged: bool) -> None:
    from retro_pipeline.metrics.comparison_wording import caveats, describe_interval, direction, overall_verdict
    from retro_pipeline.metrics.trend_wording import describe_rate
    from retro_pipeline.records.measures import MEASURES

    group, baseline = comparison.group, comparison.baseline
    verdict = f"{overall_verdict(comparison)} in the work; cost is not counted in that." if is_judged else ""
    say(verdict, lead=f"\n{group.name} against {baseline.name}{':' * is_judged}")
    say(f"{_span(group, zone)}, against {_span(baseline, zone)}.")
    width = max(len(group.name), len(baseline.name)) + 1
    for found in comparison.differences:
        measure = MEASURES[found.measure]
        gap = f", {describe_interval(found)}" if found.gap is not None else ""
        say(f"{direction(found)}{gap}" if is_judged else gap.removeprefix(", "), lead=f"{measure.title}:", indent=2)
        for name, rate in ((group.name, found.figure), (baseline.name, found.baseline)):
            say(f"{name + ':':<{width}} {describe_rate(measure, rate)}", indent=4, style="dim")
    say(caveats(comparison))


def _span(group: "Group", zone: tzinfo) -> str:
    first, last = (f"{one.astimezone(zone):%Y-%m-%d}" for one in (group.first_at, group.last_at))
    return f"{counted(group.sessions, 'session')} {span_of_days(first, last)}"


def _print_the_rest(found: "SideBySide", field: str) -> None:
    from retro_pipeline.analysis.comparison import FEWEST_TO_COMPARE

    compared = {group.name for one in found.comparisons for group in (one.baseline, one.group)}
    others = listed(
        [f"{one.name} ({counted(one.sessions, 'session')})" for one in found.groups if one.name not in compared]
    )
    if not found.comparisons:
        there = f"{'The groups are' if found.groups[1:] else 'The only group is'} {others}."
        there = there if others else f"No session names its {field}."
        say(f"Nothing to compare: that takes two groups of {FEWEST_TO_COMPARE} sessions. {there}")
        return
    say(
        "\nRanges are 95% intervals. A difference is taken within each person and project, so it need not be that of "
        "the two figures. “Perhaps” marks one that chance often gives among this many measures."
    )
    if others:
        say(f"Too small to compare: {others}.")
    if found.left_out:
        say(f"Left out: {counted(found.left_out, 'session')} with no known {field}.")
