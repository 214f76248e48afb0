"""Analyses one work folder, beside the runs before it. It reads the files, and so needs no run of the pipeline."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run, RunOptions, open_run
from retro_pipeline.integrations.crew.drafting import EARLIER_RUNS, Mode, drafts_of
from retro_pipeline.integrations.crew.improvements import RUNS_OF_A_TREND
from retro_pipeline.integrations.crew.model_explanations import add_models_causes
from retro_pipeline.integrations.crew.parsing.folders import WorkFolder, read_folder, runs_in, session_record
from retro_pipeline.integrations.crew.parsing.settings import settings_of_run
from retro_pipeline.integrations.crew.patterns import (
    MITIGATIONS,
    Failure,
    Success,
    failures_of,
    is_clean,
    odd_durations,
    successes_of,
)
from retro_pipeline.integrations.crew.proposing import Outcome, propose
from retro_pipeline.integrations.crew.steps import crew_setup
from retro_pipeline.records.crew import CrewRun
from retro_pipeline.records.policy import Policy, Proposing
from retro_pipeline.sources.policy_file import PolicyFile, read_policy
from retro_pipeline.store.store import Store

Trigger = Literal["auto", "manual"]
_NO_LIMIT = 100


@dataclass
class PostMortem:
    run: CrewRun
    mode: Mode
    trigger: Trigger
    missing: list[str]  # why it could not be made
    warnings: list[str]
    failures: list[Failure] = field(default_factory=list)  # those that have been met before come first
    successes: list[Success] = field(default_factory=list)
    odd_durations: list[str] = field(default_factory=list)
    trends: list[str] = field(default_factory=list)
    earlier_runs: int = 0
    outcome: Outcome = field(default_factory=Outcome)


def post_mortem(
    workspace: Workspace, path: Path, asked: str | None, trigger: Trigger, report: Path | None, offline: bool
) -> PostMortem:
    """Analyses a work folder.

    A problem with the project's policy or store is only a warning, so that the post-mortem is always written.
    """
    warnings, zone = list[str](), Policy().zone
    with suppress(RetroError):  # the problem is reported below
        zone = read_policy(workspace).policy.zone
    found = read_folder(path, zone, report)
    run, failures = found.run, failures_of(found.run)
    is_green = bool(run.report and (run.report.status, run.report.quality) == ("success", "GREEN"))
    is_light = (
        asked.strip().lower() == "light" if asked else is_green and is_clean(run) and not (failures or found.missing)
    )
    configured = settings_of_run(path)
    settings, problems = configured.settings, configured.problems
    result = PostMortem(run, "light" if is_light else "full", trigger, found.missing, [*found.warnings, *problems])
    if found.missing:
        return result
    before = _earlier(path, zone)
    earlier = [one.run for one in before.values() if one.run.tasks and not one.run.is_under_way]
    _add_findings(result, [] if is_light else failures, earlier)
    limits = Proposing(
        threshold=settings.threshold,
        max_improvements=settings.max_improvements,
        max_skills=settings.max_skills_in_light_mode if is_light else settings.max_skills,
        max_open=_NO_LIMIT,
    )
    records = {own: session_record(one, own) for own, one in (*before.items(), (path, found))}

    def complete(current: Run) -> None:
        drafts = [one for _, one in drafts_of([*earlier, run], result.mode, crew_setup(current, path.parent))]
        result.outcome = propose(
            current, drafts, limits, records, is_the_latest=runs_in(path.parent)[-1:] in ([], [path])
        )
        if not is_light and (note := add_models_causes(current, run, result.outcome.proposals, offline)):
            warnings.append(note)

    try:
        with open_run(workspace, RunOptions(offline=True)) as current:  # it must be quick, so download no model
            complete(current)
    except (RetroError, OSError) as error:
        warnings.append(f"The project's decisions were not taken into account, and these ids are not kept: {error}")
        with Store("sqlite://") as store:
            current = Run(workspace, store, RunOptions(offline=True))
            current.policy_file = PolicyFile(Policy(), exists=False)
            complete(current)
    return replace(result, warnings=[*result.warnings, *warnings])


def _earlier(path: Path, zone: tzinfo) -> dict[Path, WorkFolder]:
    siblings = runs_in(path.parent)
    before = siblings[: siblings.index(path)] if path in siblings else []
    return {one: read_folder(one, zone) for one in before[-EARLIER_RUNS:]}


def _add_findings(result: PostMortem, failures: Sequence[Failure], earlier: Sequence[CrewRun]) -> None:
    had: dict[str, list[str]] = {}
    for place, one in enumerate(earlier):
        for name in {f.pattern for f in failures_of(one)} | {s.pattern for s in successes_of(one, earlier[:place])}:
            had.setdefault(name, []).append(one.run_id)
    result.failures = sorted(failures, key=lambda one: -len(had.get(one.pattern, ())))
    result.successes = list(successes_of(result.run, earlier))
    result.odd_durations, result.earlier_runs = list(odd_durations(result.run)), len(earlier)
    result.trends = list(_trends(result, had))


def _trends(result: PostMortem, had: dict[str, list[str]]) -> Iterator[str]:
    for name in dict.fromkeys([*(one.pattern for one in result.failures), *(one.pattern for one in result.successes)]):
        runs = had.get(name, [])
        where = (
            f"{len(runs)} of {result.earlier_runs} earlier runs ({listed([*['others'] * bool(runs[5:]), *runs[-5:]])})"
        )
        if len(runs) >= RUNS_OF_A_TREND:
            yield f"Trend: {name}, also in {where}."
        elif runs and name in MITIGATIONS:
            yield f"Known failure: {name} has come back from {runs[0]}."
