"""The Markdown dashboard."""

from collections import Counter
from collections.abc import Collection

from retro_pipeline.analysis.drift import describe_drift
from retro_pipeline.analysis.randomised_trial import FEWEST_IN_AN_ARM
from retro_pipeline.analysis.rates import friction_rate, success_rate
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step, whole_policy
from retro_pipeline.history.stored_events import release_events
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.metrics.alert_rules import FEWEST_STRAYS
from retro_pipeline.metrics.trend_wording import describe_points
from retro_pipeline.records.claims import CLAIM_FAULTS
from retro_pipeline.reports.images import draw_images, write_images
from retro_pipeline.reports.lesson_verdict import is_worth_telling, verdict_of
from retro_pipeline.reports.markdown import render
from retro_pipeline.reports.measure_verdict import THEME_NAMES
from retro_pipeline.reports.queries.findings import FINDINGS, Findings, gather_findings
from retro_pipeline.reports.rule_sections import rule_sections, summary_of
from retro_pipeline.reports.verdict import answers, next_steps, notices, scope_line


def findings_of(run: Run) -> Findings:
    """The dashboard, the page and the terminal show the same. It is gathered again only when a table has changed."""
    cache, versions = run.resource(_findings_cache), digest(sorted(run.store.versions().items()))
    if versions not in cache:
        release_events(run.store)  # the steps that needed them are done, and the reports need the room
        with run.store.joining_only(FINDINGS):
            cache[versions] = gather_findings(run.workspace, run.store, run.policy, run.policy_file.warnings)
    return cache[versions]


def _findings_cache(run: Run) -> dict[str, Findings]:
    return {}


def render_dashboard(findings: Findings, images: Collection[str] = ()) -> str:
    zone, sessions = findings.policy.zone, findings.sessions
    return render(
        "dashboard",
        zone,
        found=findings,
        command=Commands.from_its_folder(findings.workspace),
        scope=scope_line(findings),
        answers=answers(findings),
        steps=next_steps(findings),
        notices=notices(findings),
        images=images,
        outcomes=Counter(session.outcome for session in sessions),
        outcome_sources=Counter(session.outcome_source for session in sessions),
        checked_claims=[one for one in sessions if one.outcome_source == "reported" and one.verification],
        projects=sorted(grouped_by(sessions, "project").items(), key=lambda one: (-len(one[1]), one[0])),
        success_rate=success_rate,
        friction_rate=friction_rate,
        came_late=_came_late(findings),
        unused=grouped_by([one for one in findings.skipped if not one.is_problem], "reason"),
        theme_names=THEME_NAMES,
        claim_faults=CLAIM_FAULTS,
        describe_points=describe_points,
        describe_drift=describe_drift,
        rule_sections=rule_sections(findings.rules, findings.policy.zone),
        rules_summary=summary_of(findings.rules),
        describe_effect=describe_effect,
        verdict_of=verdict_of,
        is_worth_telling=is_worth_telling,
        fewest_strays=FEWEST_STRAYS,
        fewest_in_an_arm=FEWEST_IN_AN_ARM,
    )


def _came_late(findings: Findings) -> int:
    """Sessions that were analysed after far newer ones, as when an old folder is added."""
    placed = [session.position for session in findings.sessions if session.position]
    ranks = dict(zip(sorted(placed), range(len(placed)), strict=True))
    return sum(ranks[position] - rank > 20 for rank, position in enumerate(placed))


@step(version=2, reads=FINDINGS, settings=whole_policy)
def dashboard(run: Run, checkpoint: Checkpoint) -> int:
    """The Markdown dashboard in .claude/retro: a verdict, what to do next, and the evidence for both."""
    findings = findings_of(run)
    write_images(findings, images := draw_images(findings))
    return write_if_changed(run.workspace.dashboard, render_dashboard(findings, images))
