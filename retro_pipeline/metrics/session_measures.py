"""The steps that give pushback, cost and unbacked claims their tables, from what was concluded of each transcript."""

from collections.abc import Iterator

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.evidence.prices import total_price
from retro_pipeline.history.loading import RECORDS, load_session_records
from retro_pipeline.history.merging import SourcedRecord
from retro_pipeline.records.claims import UnbackedClaim
from retro_pipeline.records.costs import TOKEN_KINDS, ModelCost
from retro_pipeline.records.history import Session
from retro_pipeline.records.pushback import Pushback
from retro_pipeline.store.store import Between

_READS = (*RECORDS, Session)


def _transcripts(run: Run, session_ids: list[str]) -> Iterator[tuple[str, list[SourcedRecord]]]:
    """Yields each session that has a transcript, with its records from the earliest on."""
    with_transcript = run.store.values(Session, "session_id", session_id=session_ids, tool_calls=Between())
    for own in load_session_records(run.store, with_transcript):
        yield own[0].record.session_id, sorted(own, key=lambda one: (one.record.timestamp, one.path))


@per_session(version=1, reads=_READS, writes=(Pushback,), runs_on_demand=True)
def pushback(run: Run, session_ids: list[str]) -> None:
    """One row per follow-up that a person typed, with the chance that they spent it because the agent fell short,
    its kind and theme, and what the answer to it cost."""
    run.store.delete(Pushback, session_id=session_ids)
    run.store.insert(
        [
            Pushback(session_id=session_id, ordinal=ordinal, path=path, **vars(found))
            for session_id, own in _transcripts(run, session_ids)
            for ordinal, (path, found) in enumerate((one.path, turn) for one in own for turn in one.record.follow_ups)
        ]
    )


@per_session(version=1, reads=_READS, writes=(ModelCost,), runs_on_demand=True)
def costs(run: Run, session_ids: list[str]) -> None:
    """One row per session and model: its tokens of all four kinds, and their worth at list price."""
    run.store.delete(ModelCost, session_id=session_ids)
    run.store.insert(
        [
            ModelCost(
                session_id=session_id,
                model=model,
                cost_usd=total_price([part.cost_usd for part in parts]),
                **{name: sum(getattr(part, name) for part in parts) for name in ("replies", *TOKEN_KINDS)},
            )
            for session_id, own in _transcripts(run, session_ids)
            for model, parts in grouped_by([part for one in own for part in one.record.costs], "model").items()
        ]
    )


@per_session(version=1, reads=_READS, writes=(UnbackedClaim,), runs_on_demand=True)
def unbacked_claims(run: Run, session_ids: list[str]) -> None:
    """One row per statement of the agent that tests, a build or a lint run pass, while the last such run failed, or
    came before a later edit, or never happened."""
    run.store.delete(UnbackedClaim, session_id=session_ids)
    run.store.insert(
        [
            UnbackedClaim(session_id=session_id, ordinal=ordinal, path=path, **vars(found))
            for session_id, own in _transcripts(run, session_ids)
            for ordinal, (path, found) in enumerate((one.path, claim) for one in own for claim in one.record.claims)
        ]
    )
