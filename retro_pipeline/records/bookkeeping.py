"""Tables that record what was read and how far each step has come."""

from datetime import datetime

from retro_pipeline.records.policy import Policy
from retro_pipeline.records.schema import COUNT, Row, column, table
from retro_pipeline.records.session_record import RecordKind, SessionRecord


@table("policies")
class PolicyVersion(Row):
    """One row per policy that a run has used."""

    policy_id: str = column("Hash of the content.", key=True)
    version: str = column("The author's label.")
    content: Policy = column("Every key, with defaults filled in.")
    first_used_at: datetime = column("When a run first used it.")


@table("policy_in_force")
class PolicyInForce(Row):
    """One row, which names the policy that was read last."""

    policy_id: str = column("The policy.", key=True, references="policies.policy_id")


@table("sources")
class Source(Row):
    """One row per input file that was read."""

    source_id: int = column("Hash of the path.", key=True)
    path: str = column("The file; relative to the project if it lies inside.")
    format: str = column("The reader that took it.")
    fingerprint: str = column("Size, times and reader settings; the file is read again when they change.")
    present: bool = column("Whether the last run still found the file. Its sessions stay either way.")
    records: int = column("Session records that it gave.", between=COUNT)
    problem: str | None = column("What could not be read, and why.", default=None, index=True)
    unused_reason: str | None = column("Why a sound file gave no session.", default=None, index=True)
    ends_at: datetime | None = column("A transcript's last time; decides who owns repeated messages.", default=None)
    run_id: str = column("The Dagster run that read it.")


@table("session_records")
class StoredRecord(Row):
    """One row per session and file that speaks of it. These outlive the files."""

    source_id: int = column("The file.", key=True, references="sources.source_id")
    ordinal: int = column("Order within the file.", key=True)
    session_id: str = column("The session.", index=True)
    kind: RecordKind = column("What sort of record it is.", index=True)
    project_root: str | None = column("The project folder that the session worked in.", index=True)
    record: SessionRecord = column("All that the file says of the session, masked, but for its events.")


@table("transcript_evidence")
class TranscriptEvidence(Row):
    """One row per transcript whose events were judged."""

    source_id: int = column("The file.", key=True, references="sources.source_id")
    session_id: str = column("The session.", index=True)
    record: SessionRecord = column("The file's record, with what follows from its events.", compressed=True)


@table("message_owners")
class MessageOwner(Row):
    """One row per message that has events, so that a resumed session does not count it again."""

    message_key: int = column("Hash of the message's uuid.", key=True)
    source_id: int = column("The file that it counts for.", index=True)


@table("session_changes")
class SessionChange(Row):
    """One row per session that any file has named, with the last time that its records changed."""

    session_id: str = column("The session.", key=True)
    revision: int = column("Rises with every change.", index=True)


@table("progress")
class Progress(Row):
    """One row per step that has run. The engine keeps it."""

    step: str = column("The asset's name.", key=True)
    unit: str | None = column("What the watermark counts: revision or batch. Null if the step has none.")
    watermark: int = column("The step's rows are current up to here.", default=0, between=COUNT)
    cache_key: str = column(
        "Identifies the version and settings of the step and its parents. The step starts over when it changes.",
        default="",
    )
    fingerprint: str | None = column("Hash of its tables' versions when it last finished.", default=None)
    settings: str | None = column("Hash of its part of the policy then.", default=None)
    watched: str | None = column("Hash of what it watches outside the store, as it was then.", default=None)
    events: dict[str, int] | None = column("The decisions that it has seen, each with its first batch.", default=None)


@table("table_versions")
class TableVersion(Row):
    """One row per table that has been written. The store keeps it."""

    name: str = column("The table.", key=True)
    version: str = column("A random token, renewed by each transaction that changes the table.")


@table("embeddings")
class StoredVector(Row):
    """One row per distinct text and embedding model. It is a cache: a step that lacks a vector adds it."""

    model: str = column("The embedding model.", key=True)
    text_hash: str = column("Hash of the masked text.", key=True)
    vector: bytes = column("Unit vector, little-endian float16.")
