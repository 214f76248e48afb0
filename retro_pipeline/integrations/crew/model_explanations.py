"""Lets the policy's model word why tasks failed. It changes no finding and no score."""

import asyncio
from collections.abc import Sequence

from retro_pipeline.engine.run import Run
from retro_pipeline.integrations.crew.patterns import failures_of
from retro_pipeline.integrations.crew.tasks import as_session
from retro_pipeline.records.crew import CrewRun
from retro_pipeline.records.events import ToolCall, Turn
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.reflection.context import Event, TaskContext
from retro_pipeline.reflection.findings import ExecutionAnalysis
from retro_pipeline.reflection.model_analyst import ModelAnalyst


def add_models_causes(run: Run, crew: CrewRun, proposals: Sequence[Proposal], offline: bool) -> str | None:
    """Appends a model's explanation to the open proposals' root causes.

    The model sees the run as a session whose calls are the tasks. Returns why it added less than it might have.
    """
    shown = [one for one in proposals if one.state == "open" and "tasks" in one.details]
    if run.policy.reflection.analyst == "evidence" or not shown:
        return None
    request = Turn(number=0, role="user", author="person", kind="prompt", at=None, text=crew.request or "", line=0)
    failures, events = failures_of(crew), [Event(request, crew.run_id, 0)]
    for task in crew.tasks:
        facts = [one.fact for one in failures if one.task is task]
        worker = f"{task.persona or 'worker'} on {task.model or 'an unknown model'}"
        call = ToolCall(number=task.number, tool=worker, action="other", target=task.title, at=None, line=task.number)
        call.status, call.output = ("error", "\n".join([*facts, *task.errors])) if facts else ("ok", "")
        events.append(Event(call, crew.run_id, 0))
    analysis = ExecutionAnalysis(TaskContext(as_session(crew), "standard", crew.timestamp, None, [events], []))
    asyncio.run(ModelAnalyst(run.policy.reflection, run.workspace.replies, offline, 1).enrich([analysis]))
    for proposal in shown:
        if causes := [one.cause for one in analysis.causes if str(one.line) in proposal.details["tasks"].split()]:
            proposal.root_cause = f"{proposal.root_cause} A model's reading: {' '.join(causes[:3])}"
    return analysis.note
