"""Drafts of better values for the pipeline's own settings, from what the person keeps having to put right."""

from collections.abc import Collection, Iterator, Sequence

from retro_pipeline.core.holdout import OFFERED_HOLDOUT_RATE
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import TUNED_SETTINGS
from retro_pipeline.lessons.states import SESSIONS_TO_ACTIVATE
from retro_pipeline.proposals.drafting.drafts import Draft, draft_proposal
from retro_pipeline.proposals.scoring import feasibility, impact, impact_on_sessions
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.proposals import Edit, Score

_SESSIONS_WITHOUT_A_TRIAL, _FEWEST_CORRECTIONS = 40, 3


def better_settings(
    policy: Policy,
    sessions: Sequence[Session],
    lessons: Sequence[Lesson],
    recurring: Sequence[Pattern],
    muted: Collection[str],
) -> Iterator[Draft]:
    given = sum(bool(one.lessons_delivered) for one in sessions)
    if not policy.experiments.holdout_rate and given >= _SESSIONS_WITHOUT_A_TRIAL:
        problem = f"{given:,} sessions have been given lessons, and without trials none can be shown to help or hurt."
        effect = "Each lesson is withheld from 30% of its sessions, and gets a verdict in some 150."
        yield _draft(
            "experiments.holdout_rate",
            OFFERED_HOLDOUT_RATE,
            problem,
            effect,
            given,
            impact_on_sessions(given, len(sessions)),
        )

    threshold = policy.automation.high_confidence_threshold
    trusted = [
        one
        for one in lessons
        if threshold <= (one.confidence or 0) < 0.95 and one.independent_sessions < SESSIONS_TO_ACTIVATE
    ]
    retired = [one for one in trusted if one.state == "retired"]
    highest = max((one.confidence or 0 for one in retired), default=0)
    alike = sum((one.confidence or 0) <= highest for one in trusted)
    if policy.automation.auto_apply_high_confidence_learnings and _is_the_rule(len(retired), alike):
        problem = (
            f"You retired {len(retired)} of the {alike} lessons that a confidence of up to {highest:g} had let through."
        )
        effect = f"Such lessons wait for {SESSIONS_TO_ACTIVATE} sessions, or for you."
        share = impact(
            len(retired) / len(trusted), f"They are {len(retired)} of {counted(len(trusted), 'such lesson')}."
        )
        yield _draft(
            "automation.high_confidence_threshold", round(highest + 0.05, 2), problem, effect, len(retired), share
        )

    small = [one for one in recurring if one.session_count <= policy.thresholds.alert_on_recurring_issues + 2]
    silenced = [one.session_count for one in small if one.pattern_id in muted]
    alike = sum(one.session_count <= max(silenced, default=0) for one in small)
    if _is_the_rule(len(silenced), alike):
        problem = f"You muted {len(silenced)} of the {alike} recurring issues that had up to {max(silenced)} sessions."
        share = impact(
            len(silenced) / len(recurring), f"They are {len(silenced)} of {len(recurring)} recurring issues."
        )
        effect = "Issues as rare as those raise no alert."
        yield _draft("thresholds.alert_on_recurring_issues", max(silenced) + 1, problem, effect, len(silenced), share)


def _is_the_rule(corrected: int, total: int) -> bool:
    return corrected >= _FEWEST_CORRECTIONS and 2 * corrected > total


def _draft(key: str, value: float, problem: str, effect: str, times: int, share: Score) -> Draft:
    proposal = draft_proposal(
        "improvement",
        f"set {key} {value:g}",
        title=f"Set {key} to {value:g}",
        category="config_change",
        problem=problem,
        root_cause="The setting does not suit this project.",
        proposed_change=f"Set {key} to {value:g} in {TUNED_SETTINGS.as_posix()}.",
        expected_impact=effect,
        text="",
        edits=[Edit("set_setting", TUNED_SETTINGS.as_posix(), key, f"{value:g}")],
        subject_ids=[key],
        sessions=[],
        scores=[
            Score("recurrence", 4, f"It has happened {times:,} times."),
            share,
            Score("generality", 5, "The setting holds for every task."),
            feasibility("a few lines"),
        ],
    )
    return Draft(proposal, "IMP")
