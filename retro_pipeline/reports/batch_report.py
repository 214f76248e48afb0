"""One batch for a person to read: its meta-retrospection, and the files and policy that it came from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retro_pipeline.analysis.rates import friction_rate
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.bookkeeping import PolicyVersion, Source, StoredRecord
from retro_pipeline.records.figures import Alert, Drift, Recurrence, StoredMeta
from retro_pipeline.records.history import Session
from retro_pipeline.records.meta_retrospection import MetaRetrospection
from retro_pipeline.records.policy import Policy
from retro_pipeline.reports.markdown import render
from retro_pipeline.store.store import Store

_MOST_FILES = 200


@dataclass(frozen=True)
class BatchReport:
    meta: MetaRetrospection
    run_id: str
    policy: Policy
    sessions: Sequence[Session]
    alerts: Sequence[Alert]
    learnings: int
    failures: int
    files: Sequence[tuple[str, Source]]  # each after its session's id

    @property
    def figures(self) -> dict[str, float | int]:
        """Those that are known."""
        meta = self.meta
        figures = {
            "success_rate": meta.success_rate,
            "friction_rate": friction_rate(self.sessions).value,
            **{name: one.batch.value for name, one in meta.measures.items() if name not in ("success", "friction")},
            "drift_score": float(meta.drift_score) if self.learnings else None,
            "recurring_issue_rate": float(meta.recurring_issue_rate) if self.failures else None,
            "learning_application_rate": meta.learning_application_rate,
            "sessions": len(self.sessions),
            "failures": self.failures,
            "alerts": len(self.alerts),
        }
        return {name: value for name, value in figures.items() if value is not None}


def gather_batch_reports(store: Store, numbers: list[int]) -> Iterator[BatchReport]:
    sessions = store.select(Session, batch_number=numbers, order_by="position")
    members, raised = (
        grouped_by(sessions, "batch_number"),
        grouped_by(store.select(Alert, batch_number=numbers), "batch_number"),
    )
    told = store.values(StoredRecord, "session_id source_id", session_id=[one.session_id for one in sessions])
    sources = {one.source_id: one for one in store.select(Source, source_id={source_id for _, source_id in told})}
    files = defaultdict(list)
    for session_id, source_id in sorted(told, key=lambda pair: sources[pair[1]].path):
        files[session_id].append((session_id, sources[source_id]))
    policies = {one.policy_id: one.content for one in store.select(PolicyVersion)} if numbers else {}
    learnings = dict(store.values(Drift, "batch_number learnings", batch_number=numbers))
    failures = dict(store.values(Recurrence, "batch_number failures", batch_number=numbers))
    for stored in store.select(StoredMeta, batch_number=numbers):
        number, meta = stored.batch_number, stored.document
        yield BatchReport(
            meta=meta,
            run_id=stored.run_id,
            policy=policies[str(meta.policy_id)],
            sessions=members[number],
            alerts=raised[number],
            learnings=learnings[number],
            failures=failures[number],
            files=[file for session in members[number] for file in files[session.session_id]],
        )


def render_batch(report: BatchReport, command: Commands) -> str:
    return render("batch", report.policy.zone, report=report, command=command, meta=report.meta)


def render_batch_files(report: BatchReport, command: Commands) -> str:
    return render("batch_files", report.policy.zone, report=report, command=command, files=report.files[:_MOST_FILES])
