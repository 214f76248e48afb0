"""Draws a transcript's conclusions from its events: counts, outcome, failures, habits and signals."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks, read_project_tasks
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.history.evidence.claims import session_claims
from retro_pipeline.history.evidence.clock import ActiveClock
from retro_pipeline.history.evidence.ending import session_ending
from retro_pipeline.history.evidence.failures import Evidence, abandoned_check, failures_of, weigh
from retro_pipeline.history.evidence.habits import READ_FIRST, habits_of, procedure_of
from retro_pipeline.history.evidence.intent import intent_of
from retro_pipeline.history.evidence.messages import users_messages
from retro_pipeline.history.evidence.prices import Bill
from retro_pipeline.history.evidence.pushback import asks_of, estimate_pushback
from retro_pipeline.language.preference_signals import detect
from retro_pipeline.language.task_kinds import infer_domain
from retro_pipeline.records.events import Events
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.pushback import FollowUpRecord
from retro_pipeline.records.session_record import Activity, CheckRecord, SessionRecord
from retro_pipeline.sources.agents.registry import ADAPTERS

_MOST_SIGNALS = 100


class Judge:
    """Judges the transcripts of one workspace. Each `record` is a transcript's, as its reader gave it."""

    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self._workspace, self._policy = workspace, policy

    @cached_property
    def tasks(self) -> ProjectTasks:
        """Reads the project's scripts as they are now, and the policy's checks.

        A workspace of many projects has none.
        """
        root = self._workspace.root if self._workspace.is_a_project else None
        return read_project_tasks(root, self._policy.checks.model_dump())

    def evidence(self, record: SessionRecord, events: Events) -> Evidence:
        return weigh(events, self.tasks, ADAPTERS[record.source].error_messages)

    def conclude(self, record: SessionRecord, events: Events) -> SessionRecord:
        """Returns the record with all that follows from the events, as if its session had no other transcript."""
        return self.conclude_session([(record, events)])[0]

    def conclude_session(self, transcripts: Sequence[tuple[SessionRecord, Events]]) -> list[SessionRecord]:
        """Returns the records of one session with their conclusions. Its latest own transcript has the ending."""
        parts = [self.evidence(record, events) for record, events in transcripts]
        own = [index for index, (record, _) in enumerate(transcripts) if record.kind == "transcript"]
        own.sort(key=lambda index: transcripts[index][0].timestamp)
        records = [
            _concluded(record, events, part, Bill(events.usage, self._policy.prices.models), has_begun=index in own[1:])
            for index, ((record, events), part) in enumerate(zip(transcripts, parts, strict=True))
        ]
        triples = [(record, events, part) for (record, events), part in zip(transcripts, parts, strict=True)]
        for record, claims in zip(records, session_claims(triples, self.tasks), strict=True):
            record.claims = [one for one in claims if one.reason]
            if record.activity:
                record.activity.claims, record.activity.unbacked_claims = len(claims), len(record.claims)
        # What an adapter passed over may be the very run that failed.
        if own and not any(records[index].may_be_misread for index in own):
            last, ending = records[own[-1]], session_ending(parts)
            last.outcome, last.verification = ending.outcome, ending.verification
            for record, part in zip(records, parts, strict=True):
                if (call := ending.shown_by) and any(one is call for one in part.calls):
                    record.verification, record.verification_line = ending.verification, call.last_line
                    record.failures += [abandoned_check(call)] if ending.outcome == "failure" else []
        return records


def _concluded(record: SessionRecord, events: Events, evidence: Evidence, bill: Bill, has_begun: bool) -> SessionRecord:
    """Returns the record with the conclusions that follow from its events.

    A session `has_begun` if it has an earlier transcript.
    """
    calls, requests = evidence.calls, [turn for turn in events.turns if turn.is_a_persons_request]
    signatures = {incident.diagnosis.signature for incident in evidence.incidents}
    habits = habits_of(calls, signatures, was_given_a_plan=any(turn.kind == "plan" for turn in requests[:3]))
    if not ADAPTERS[record.source].reads_by_tool:
        habits.pop(READ_FIRST, None)
    files = [edit.file for edit in events.edits] or [call.target for call in calls if call.action == "read"]
    models = Counter(reply.model for reply in events.usage if reply.model).most_common(1)
    estimates = estimate_pushback(events, has_begun, evidence.clock, bill)
    signals = [signal for message in users_messages(events, estimates) for signal in detect(message)]
    conclusions = {
        "intent": intent_of(requests),
        "inferred_domain": infer_domain(files),
        "failures": [*failures_of(evidence, bill), *asks_of(events, estimates)],
        "follow_ups": estimates,
        "costs": bill.by_model(),
        "checks": [
            CheckRecord(number=call.number, line=call.line, **run._asdict())
            for call, runs in zip(calls, evidence.runs, strict=True)
            for run in runs
        ],
        "habits": habits,
        "signals": signals[:_MOST_SIGNALS],
        "procedure": procedure_of(calls),
        "model": models[0][0] if models else None,
        "activity": _activity(events, estimates, evidence.clock, bill),
    }
    return record.model_copy(update=conclusions)


def judge_of(run: Run) -> Judge:
    """Builds the judge. Ask for it as `run.resource(judge_of)`, so that a run reads the project's scripts once."""
    return Judge(run.workspace, run.policy)


def _activity(events: Events, estimates: Sequence[FollowUpRecord], clock: ActiveClock, bill: Bill) -> Activity:
    statuses = Counter(call.status for call in events.calls)
    return Activity(
        prompts=sum(turn.is_a_persons_request for turn in events.turns),
        follow_ups=len(estimates),
        pushbacks=sum(one.is_pushback for one in estimates),
        expected_pushbacks=round(sum(one.probability for one in estimates), 4),
        cost_usd=bill.between(),
        tool_calls=sum(bool(call.tool) for call in events.calls),
        tool_errors=statuses["error"],
        rejections=statuses["rejected"],
        denials=statuses["denied"],
        interrupts=sum(turn.kind == "interrupt" for turn in events.turns),
        input_tokens=sum(reply.input_tokens for reply in events.usage),
        output_tokens=sum(reply.output_tokens for reply in events.usage),
        cache_read_tokens=sum(reply.cache_read_tokens for reply in events.usage),
        cache_write_tokens=sum(reply.cache_write_tokens for reply in events.usage),
        active_minutes=round(clock.minutes, 2),
    )
