"""What the agent told the person about tests, builds and lint runs."""

from typing import Literal

from pydantic import BaseModel

from retro_pipeline.records.events import CheckKind
from retro_pipeline.records.schema import COUNT, Row, column, table

ClaimFault = Literal["last_run_failed", "edited_since", "never_ran"]
# Each completes "It said so, though ...".
CLAIM_FAULTS: dict[ClaimFault, str] = {
    "last_run_failed": "the last such run had failed",
    "edited_since": "code had changed since the last such run",
    "never_ran": "no such check had run",
}


class ClaimRecord(BaseModel):
    """A reply's statement that a kind of check passes. Its fields are those of `UnbackedClaim`."""

    line: int
    kind: CheckKind
    text: str
    reason: ClaimFault | None = None  # None if the transcript bears it out, or cannot tell
    evidence_line: int | None = None
    evidence: str | None = None


@table("unbacked_claims")
class UnbackedClaim(Row):
    """One row per statement of the agent that tests, a build or a lint run pass, which its transcript contradicts."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    ordinal: int = column("Order within the session.", key=True)
    kind: CheckKind = column("The sort of check that it speaks of.")
    text: str = column("The agent's words; empty if the policy keeps none.")
    reason: ClaimFault = column("The last such run failed, or came before a later edit, or there was none.")
    evidence: str | None = column("The failed run or the later edit.")
    evidence_line: int | None = column("Its line in the same transcript.", between=COUNT)
    path: str = column("The transcript.")
    line: int = column("The reply's line.", between=COUNT)
