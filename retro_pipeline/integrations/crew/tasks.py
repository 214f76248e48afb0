"""A run's tasks as rows, and as the sessions that expertise, success factors and scores are worked out from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from retro_pipeline.integrations.crew.patterns import failures_of
from retro_pipeline.records.crew import UNDER_WAY, CrewRun, CrewTask, Task
from retro_pipeline.records.history import Session


def task_rows(session_id: str, run: CrewRun) -> list[CrewTask]:
    failures = failures_of(run)
    return [
        CrewTask(
            session_id=session_id,
            number=task.number,
            title=task.title,
            persona=task.persona,
            model=task.model,
            succeeded=task.is_done if _has_run(task, run) else None,
            quality=task.result.quality if task.result else None,
            retries=task.retries if task.attempts else None,
            failure_patterns=[one.pattern for one in failures if one.task.number == task.number],
        )
        for task in run.tasks
    ]


def _has_run(task: Task, run: CrewRun) -> bool:
    if run.is_under_way:
        return task.is_done or task.logged_status not in (None, "skipped", *UNDER_WAY)
    return bool(task.result) or task.logged_status not in ("skipped", "pending")


def as_session(run: CrewRun, task: Task | None = None) -> Session:
    """Converts the task to a session for scoring, with its persona as the task type."""
    persona = task.persona if task else None
    return Session(
        session_id=run.run_id,
        source="crew",
        project="",
        timestamp=run.timestamp,
        inferred_task_type=persona,
        path="",
        line=1,
    )


def as_sessions(tasks: Sequence[CrewTask], runs: Mapping[str, Session]) -> list[Session]:
    """Converts tasks to sessions.

    Each task's persona and model are its habits, so that tasks are compared with tasks alone.
    """
    personas, models = ({name for one in tasks if (name := getattr(one, key))} for key in ("persona", "model"))
    # With only two values, the second comparison would mirror the first.
    personas, models = ({min(names)} if len(names) == 2 else names for names in (personas, models))
    return [
        replace(
            runs[one.session_id],
            outcome="success" if one.succeeded else "failure",
            agent_id=" on ".join(filter(None, (one.persona, one.model))) or None,
            domain="crew tasks",
            habits={f"were crew tasks for a {name}": one.persona == name for name in personas if one.persona}
            | {f"were crew tasks on {name}": one.model == name for name in models if one.model},
        )
        for one in tasks
        if one.succeeded is not None and one.session_id in runs
    ]
