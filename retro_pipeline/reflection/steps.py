"""The step that reflects on the sessions that qualify."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from retro_pipeline.core.text import counted, digest
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.loading import RECORDS, load_session_records
from retro_pipeline.history.merging import SourcedRecord, merge_failures, saved_reflection
from retro_pipeline.history.stored_events import EVENTS
from retro_pipeline.language.guardrail import guardrail_of
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.reflections import Depth, Reflection, ReflectionResult
from retro_pipeline.reflection.conclusions import MOST_OF_EACH, conclude
from retro_pipeline.reflection.context_gathering import ContextGatherer, transcript_mark
from retro_pipeline.reflection.evidence_analyst import analyse
from retro_pipeline.reflection.findings import ExecutionAnalysis
from retro_pipeline.reflection.model_analyst import ModelAnalyst
from retro_pipeline.reflection.trigger import REQUESTED, ReflectionTrigger

log = logging.getLogger(__name__)

# Part of each stored reflection's cache key too, so raising it has a paid model asked again.
_VERSION = 7
_SESSIONS_AT_ONCE = 50
# Turning a model on must not send it years of history.
_LATEST_FOR_A_MODEL = 200
_PAUSE_AFTER_A_REFUSAL = timedelta(hours=1)
_OF_THE_MODEL = {"analyst", "provider", "model", "base_url", "max_calls_per_run", "max_budget_usd"}


@dataclass(frozen=True)
class _Task:
    session: Session
    sourced_records: Sequence[SourcedRecord]
    depth: Depth
    reason: str
    cache_key: str
    is_ready: bool


def _settings(policy: Policy) -> str:
    limits = {"concurrency", "timeout_seconds"}
    return digest(policy.reflection.model_dump_json(exclude=limits), policy.intent.constraints)


@per_session(version=_VERSION, reads=(*RECORDS, *EVENTS, Session, Failure), writes=(Reflection,), settings=_settings)
def reflections(run: Run, session_ids: list[str]) -> None:
    """One row per session that was long, went wrong or is of a kind that matters: what worked, what did not, and what
    it teaches. One that has grown is reflected on again when over. No model is used unless the policy names one."""
    store = run.store
    stored = {row.session_id: row for row in store.select(Reflection, session_id=session_ids)}
    known = {one.session_id: one for one in store.select(Session, session_id=session_ids)}
    rows, tasks, notes = {}, [], {}
    for sourced_records in load_session_records(store, list(known)):
        session, saved = known[sourced_records[0].record.session_id], saved_reflection(sourced_records)
        old = stored.get(session.session_id)
        notes[session.session_id] = next((one.note for one in (saved, old) if one and one.note), None)
        if saved and _still_holds(run, saved, session, sourced_records):
            rows[session.session_id] = _row(saved, REQUESTED, cache_key="")
        elif not saved and any(one.record.has_lost_texts for one in sourced_records):
            continue  # a reflection would quote the transcript's texts
        elif task := _task(run, session, sourced_records):
            # It stays if the session was stored without events, and its transcript is gone.
            if kept := old or (saved and _row(saved, REQUESTED, cache_key="")):
                rows[session.session_id] = kept
            if old and not (task.is_ready or saved):
                # A session that goes on would be reflected on again with every line.
                rows[session.session_id] = replace(old, ask_again_at=session.ready_at)
            elif not old or old.basis != task.cache_key or (old.ask_again_at and old.ask_again_at <= run.now):
                tasks.append(task)
        elif old:
            # The policy says which sessions are reflected on from now on. It takes no lesson away.
            rows[session.session_id] = replace(old, ask_again_at=None)
    for row in rows.values():
        row.ask_again_at = row.ask_again_at if row.ask_again_at and row.ask_again_at > run.now else None
    fresh = _reflect(run, sorted(tasks, key=lambda task: task.session.timestamp, reverse=True))
    for note, count in Counter(row.note for row in fresh if row.note and row.analyst == "evidence").most_common(3):
        log.warning("Reflecting on %s: %s", counted(count, "session"), note)
    for row in fresh:
        if row.ask_again_at and not run.options.asks_model:
            row.note = row.note or notes[row.session_id]  # why the model gave nothing holds until it is asked again
    store.delete(Reflection, session_id=session_ids)
    store.insert(list((rows | {row.session_id: row for row in fresh}).values()))


def _still_holds(run: Run, saved: ReflectionResult, session: Session, sourced_records: Sequence[SourcedRecord]) -> bool:
    """Tells whether a requested reflection is still up to date. One that a user's program saved always is."""
    if saved.transcript_mark is None:
        return True
    lacks_the_model = saved.analyst == "evidence" != run.policy.reflection.analyst
    now = (transcript_mark(sourced_records), session.outcome, session.inferred_task_type)
    return (saved.transcript_mark, saved.outcome, saved.task_type) == now and not lacks_the_model


def _task(run: Run, session: Session, sourced_records: Sequence[SourcedRecord]) -> _Task | None:
    settings, saved, mark = run.policy.reflection, saved_reflection(sourced_records), transcript_mark(sourced_records)
    trigger = ReflectionTrigger(settings)
    decision = trigger.for_session(session, requested=bool(saved))
    if not (mark and decision and (saved or settings.automatic)):
        return None
    depth = trigger.get_reflection_depth(session.inferred_task_type, session.outcome)
    if saved:
        is_as_asked = (saved.outcome, saved.task_type) == (session.outcome, session.inferred_task_type)
        depth = saved.depth if is_as_asked else max(depth, saved.depth, key=MOST_OF_EACH.__getitem__)
    is_ready = session.is_ready(run.now)
    model = None if settings.analyst == "evidence" else (settings.model_dump(include=_OF_THE_MODEL), is_ready)
    said = (session.intent, session.outcome, session.task_id, session.inferred_task_type, session.inferred_domain)
    evidence = session.verification, [(one.signature, one.line) for one in merge_failures(sourced_records)]
    cache_key = digest(_VERSION, mark, depth, model, said, evidence, decision.reason, run.policy.intent.constraints)
    return _Task(session, sourced_records, depth, decision.reason, cache_key, is_ready)


def _model_analyst(run: Run) -> ModelAnalyst | None:
    """Builds the policy's model analyst with this run's allowance of calls, if the policy names a model."""
    settings = run.policy.reflection
    if settings.analyst == "evidence":
        return None
    return ModelAnalyst(settings, run.workspace.replies, run.options.offline, settings.max_calls_per_run)


def _reflect(run: Run, tasks: Sequence[_Task]) -> list[Reflection]:
    sessions, rows = [task.session for task in tasks], []
    gatherer = ContextGatherer(run.store, run.resource(judge_of), sessions)
    model = run.resource(_model_analyst) if tasks else None
    latest = run.store.select(Session, order_by="-timestamp", limit=_LATEST_FOR_A_MODEL) if model else []
    recent = {session.session_id for session in latest}
    for chunk in run.in_chunks(tasks, _SESSIONS_AT_ONCE, "reflecting"):
        contexts = ((task, gatherer.gather(task.session, task.sourced_records, task.depth)) for task in chunk)
        analysed = [(task, analyse(context)) for task, context in contexts if context.threads]
        if model and run.options.asks_model:
            # A session that goes on would be paid for again with every message.
            asyncio.run(
                model.enrich([one for task, one in analysed if task.is_ready and task.session.session_id in recent])
            )
        for task, analysis in analysed:
            rows.append(row := _row(conclude(analysis, guardrail_of(run.policy)), task.reason, task.cache_key))
            if model and row.session_id in recent:
                row.ask_again_at = _next_try(run, model, task, analysis)
    return rows


def _next_try(run: Run, model: ModelAnalyst, task: _Task, analysis: ExecutionAnalysis) -> datetime | None:
    if not task.is_ready:
        return task.session.ready_at
    if not run.options.asks_model:
        return run.now
    return run.now + _PAUSE_AFTER_A_REFUSAL * model.has_tried if analysis.may_ask_again else None


def _row(result: ReflectionResult, reason: str, cache_key: str) -> Reflection:
    return Reflection(
        session_id=result.subject,
        reflection_id=result.reflection_id,
        timestamp=result.timestamp,
        task_type=result.task_type,
        depth=result.depth,
        analyst=result.analyst,
        reason=reason,
        note=result.note,
        ask_again_at=None,
        basis=cache_key,
        document=result,
    )
