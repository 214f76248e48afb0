"""Reads a whole work folder as a run, and as a session of the pipeline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from retro_pipeline.core.limits import MOST_CREW_TASKS
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, listed
from retro_pipeline.integrations.crew.parsing.log import LOG, Log, read_log
from retro_pipeline.integrations.crew.parsing.plan import brief_of, read_plan
from retro_pipeline.integrations.crew.parsing.results import front_matter, notes_in, result_of, verdict_of
from retro_pipeline.integrations.crew.parsing.values import Folder, is_blank, task_numbers
from retro_pipeline.integrations.crew.patterns import MITIGATIONS, MODES, failures_of, main_failures, signature_of
from retro_pipeline.language.preference_signals import Message, detect
from retro_pipeline.records import loose
from retro_pipeline.records.crew import UNDER_WAY, CrewRun, Task
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.retrospection import Outcome, learning_id_of
from retro_pipeline.records.session_record import FailureRecord, LearningRecord, SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search, file_time, in_utc

REQUEST, PLAN = "request.md", "plan.md"
_NO_LOG = f"{LOG} is missing, so retries, time-outs and the order are not known"
_REPORTS = ("report.md", "report_summary.md")
_OUTCOMES: dict[str | None, Outcome] = {
    "success": "success",
    "partial": "partial",
    "failure": "failure",
    "timeout": "failure",
}


@dataclass
class WorkFolder:
    run: CrewRun
    # Without these, there is nothing to analyse.
    missing: list[str]
    warnings: list[str]
    is_undated: bool = False
    signals: list[SignalRecord] = field(default_factory=list)


def _numbered(folder: Path, name: str) -> dict[int, Path]:
    """Returns the folder's numbered files by number: `result_1.md` and `result_01.md`, but not `result_1_draft.md`."""
    paths = (
        path for path in sorted(folder.glob("*")) if re.fullmatch(rf"{name}[_-]?\d+\.md", path.name, re.IGNORECASE)
    )
    return {number: path for path in paths for number in task_numbers(path.stem.replace("-", "_"))}


def input_files(path: Path) -> list[Path]:
    named = [path / name for name in (*_REPORTS, REQUEST, PLAN, LOG, "wave_plan.json")]
    return [*named, *_numbered(path / "tasks", "task").values(), *_numbered(path / "results", "result").values()]


def _file_times(path: Path) -> list[datetime]:
    return [file_time(one) for one in filter(Path.is_file, input_files(path))] or [file_time(path)]


def read_folder(path: Path, zone: tzinfo, report: Path | None = None) -> WorkFolder:
    folder, missing = Folder(path), list[str]()
    run = CrewRun(run_id=clip(mask(path.name), 100), timestamp=datetime.now(zone))
    if not path.is_dir():
        return WorkFolder(run, [f"The work folder {path} does not exist."], [])
    plan, log = folder.text(PLAN), read_log(folder, zone)
    tasks = read_plan(folder, plan or "")
    if plan is None:
        missing.append(f"{PLAN} is missing.")
    elif not tasks:
        folder.problems.append(f"{PLAN} has no table of tasks, so they are taken from the log and the results")
    _add_log_and_results(folder, run, tasks, log)
    if not any(task.result for task in run.tasks):
        missing.append("Every result is missing: there is no results/result_N.md.")
    dated = _add_report(folder, run, report, zone, missing)
    run.is_under_way = run.report is None and (log is None or log.status in UNDER_WAY)
    if log and log.started and log.finished and log.finished >= log.started:
        run.minutes = round((log.finished - log.started).total_seconds() / 60, 2)
    began = (log and log.started) or dated
    run.timestamp = began or min(_file_times(path))
    request = folder.text(REQUEST) or ""
    run.request = (
        clip(
            mask(re.sub(r"\A---\n.*?\n---\n|(?m:^#+ *(?:request|依頼).*?$)", "", request, flags=re.S | re.I)[:3000]),
            300,
        )
        or None
    )
    lines = enumerate(request.split("\n"), 1)
    signals = [one for number, line in lines for one in detect(Message(line, number))]
    absent = [] if (path / LOG).exists() else [_NO_LOG]
    return WorkFolder(run, missing, [*absent, *dict.fromkeys(folder.problems)], began is None, signals[:20])


def _add_log_and_results(folder: Folder, run: CrewRun, tasks: dict[int, Task], log: Log | None) -> None:
    results, briefs = _numbered(folder.path / "results", "result"), _numbered(folder.path / "tasks", "task")
    logged = log.attempts if log else {}
    if unplanned := sorted({*results, *logged} - tasks.keys()):
        folder.problems += [f"The plan lacks task {listed([*map(str, unplanned)])}"] if tasks else []
    if log and (unlogged := sorted(results.keys() - logged.keys())):
        folder.problems.append(f"{LOG} has no entry for task {unlogged[0]}")
    if len(numbers := sorted({*tasks, *unplanned})) > MOST_CREW_TASKS:
        folder.problems.append(f"The run has more than the limit of {MOST_CREW_TASKS} tasks, and the rest are left out")
    for number in numbers[:MOST_CREW_TASKS]:
        task = tasks.get(number) or Task(number=number)
        task.attempts = logged.get(number, [])
        task.persona = task.persona or (log.roles.get(number) if log else None)
        task.model = next((one.model for one in reversed(task.attempts) if one.model), task.model)
        if number in briefs and (text := folder.text(f"tasks/{briefs[number].name}")) is not None:
            task.brief = brief_of(text)
        name = f"results/{results[number].name}" if number in results else None
        if name and (text := folder.text(name)) and text.strip():
            task.result = result_of(folder, text, name)
            run.notes += notes_in(folder, text, name)[:10]
        run.tasks.append(task)


def _add_report(folder: Folder, run: CrewRun, named: Path | None, zone: tzinfo, missing: list[str]) -> datetime | None:
    """Adds the run's report, and returns its date."""
    name = str(named or next((one for one in _REPORTS if (folder.path / one).exists()), _REPORTS[0]))
    if (text := folder.text(name)) is None:
        missing.append(f"The report {name} is missing.")
    elif (fields := front_matter(folder, text, name)) is None:
        missing.append(f"The report {name} has no front matter that can be read.")
    else:
        run.report = verdict_of(folder, fields, name)
        folder.problems += _disagreements(run, fields, name)
        return folder.value(fields, "date", lambda value: in_utc(loose.read_time(value), zone), name)
    return None


def _disagreements(run: CrewRun, report: dict[str, Any], name: str) -> Iterator[str]:
    """Yields a note on each gap in the report, and on each point where it contradicts the results.

    The patterns go by the results, so such points are worth knowing.
    """
    if lacking := [key for key in ("status", "quality") if is_blank(report.get(key))]:
        yield f"{name} states no {' and no '.join(lacking)}"
    if (count := task_numbers(report.get("task_count", ""))) and count != [len(run.tasks)]:
        yield f"{name} counts {count[0]} tasks, and the folder has {len(run.tasks)}"
    failed = task_numbers(report.get("failed_tasks", "")) if isinstance(report.get("failed_tasks"), list) else []
    failed += [one.number for one in run.tasks if one.logged_status == "failure"]
    if disputed := [str(one.number) for one in run.tasks if one.is_done and one.number in failed]:
        yield f"The report or the log says that task {listed(disputed)} failed, and the result says success"
    elif run.report and run.report.status == "failure" and run.tasks and all(one.is_done for one in run.tasks):
        yield f"{name} says failure, and every result says success"


def session_record(found: WorkFolder, path: Path) -> SessionRecord:
    run = found.run
    return SessionRecord(
        session_id=run.run_id,
        kind="crew",
        source="crew",
        line=1,
        timestamp=run.timestamp,
        timestamp_is_file_time=found.is_undated,
        last_active_at=max(_file_times(path)) if run.is_under_way else None,
        project_root=str(path.parent.parent),
        intent=run.request,
        outcome=_OUTCOMES.get(run.report.status if run.report else None, "unknown"),
        time_spent_minutes=run.minutes,
        signals=found.signals,
        crew=run,
        learnings=[
            LearningRecord(id=learning_id_of(one.observation), insight=one.observation, line=one.line, file=one.file)
            for one in run.notes
        ],
        failures=[
            FailureRecord(
                description=one.description,
                signature=signature_of(one.pattern),
                title=f"In crew runs: {one.pattern}",
                mode=MODES[one.pattern],
                advice=MITIGATIONS[one.pattern],
                file=one.file,
                line=one.task.line if one.file == PLAN else 1,
            )
            for one in main_failures(failures_of(run))
        ],
    )


def runs_in(work: Path) -> list[Path]:
    """Returns the work folders in the order of their numbers."""
    found = [path for path in work.glob("cmd_*") if path.is_dir()]
    return sorted(found, key=lambda path: (int("".join(re.findall(r"[0-9]", path.name))[:18] or 0), path.name))


def _find(search: Search) -> Iterator[Path]:
    for root in search.project_roots:
        yield from runs_in(root / "work")


def _read(path: Path, context: ReadContext) -> Reading:
    found = read_folder(path, context.zone)
    problems = [one for one in found.warnings if one != _NO_LOG]
    if not (found.run.tasks or found.run.report):
        return Reading(problems=problems, unused_reason="no plan and no report in it")
    lacks = [] if found.run.is_under_way else [one.rstrip(".") for one in found.missing]
    return Reading([session_record(found, path)], [*lacks, *problems])


FORMAT = Format("crew", version=2, find=_find, read=_read, uses_timezone=True, companions=input_files)
