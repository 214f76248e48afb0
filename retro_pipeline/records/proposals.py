"""Tables of proposed changes, and of the written rules that they are set against."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from retro_pipeline.records.schema import COUNT, Row, column, table

EMPHASIS = "IMPORTANT"  # what we add to a person's own rule begins with this
ProposalType = Literal["improvement", "skill", "preference", "knowledge"]
ProposalState = Literal["open", "held", "dropped", "approved", "rejected"]
ScoreName = Literal["recurrence", "impact", "generality", "feasibility"]
Operation = Literal[
    "add_rule", "remove_rule", "extend_line", "replace_text", "create_file", "set_setting", "add_entity",
    "remove_entity", "retire_lesson", "enforce_rule", "replace_in_line", "add_line",
]  # fmt: skip
WITHDRAWN = "Withdrawn when a session was forgotten"  # the title that such a proposal is left with


@dataclass(frozen=True)
class Score:
    name: ScoreName
    value: int
    reason: str


@dataclass(frozen=True)
class Edit:
    """One thing that approval does. It is worked out against the file as it is at that moment."""

    operation: Operation
    path: str | None  # in the project
    subject: str = ""  # the line, key, entity, proposal or lesson that it acts on
    content: str = ""


@table("proposals")
class Proposal(Row):
    """One row per change that has been proposed, whatever became of it."""

    id: str = column("IMP-, SKL-, LP-, LP-UPD- or MCP-, and a number. It never changes.", key=True)
    type: ProposalType = column("What sort of change it is.")
    title: str = column("The change in a line.")
    total: float | None = column("The weighted scores; null for preferences and knowledge.", between=(1, 5))
    state: ProposalState = column("Only open ones ask for a decision.", index=True)
    reason: str = column("Why it is in this state.")
    category: str = column("The kind of improvement, a preference's cluster or the type of knowledge.")
    target_file: str | None = column("The file that it is about.")
    problem: str = column("What the evidence shows.")
    root_cause: str | None = column("Why that happens, where a session says so.", default=None)
    proposed_change: str = column("What approval does.")
    expected_impact: str | None = column("The most that it can be expected to do.", default=None)
    text: str = column("The words that it would write.")
    scores: list[Score] = column("Each from 1 to 5, with its reason.")
    details: dict[str, str] = column("A preference's scope and action; knowledge's name, priority and observation.")
    edits: list[Edit] = column("All that approval does. None where the change is the person's to make.")
    key: str = column("What it does to which subject. A later draft with this key is the same proposal.")
    subject_ids: list[str] = column("The patterns, lessons, preference, rule or setting that it comes from.")
    session_ids: list[str] = column("The latest sessions behind it.")
    opened_in: int | None = column("The batch in which it was first open.", default=None)
    since: str | None = column("What has happened since it was approved.", default=None)
    policy_id: str = column("The policy under which it was last weighed.", default="")
    run_id: str = column("The Dagster run that last changed it.", default="")

    @property
    def followed_ids(self) -> list[str]:
        """Returns the ids of the subjects that show the proposal's effect.

        A crew proposal is about a cause, and shows its effect in a pattern.
        """
        return [*self.subject_ids, *filter(None, [self.details.get("pattern_id")])]


@table("instructions")
class Instruction(Row):
    """One row per sentence in CLAUDE.md, AGENTS.md and .claude/rules."""

    instruction_id: str = column("Hash of the file and the text.", key=True)
    text: str = column("The sentence, masked.")
    is_rule: bool = column("Whether it tells the agent what to do, and does not just describe.")
    is_scoped: bool = column("Whether it holds only for some paths, under a parent item or a condition.")
    proposal_id: str | None = column("The proposal that wrote it.")
    in_force_after: datetime | None = column("Sessions after this time had it; null if that is not known.")
    check: dict[str, Any] | None = column("What its words allow to be checked, if anything.", default=None)
    last_line: str = column("The line on which its paragraph or item ends.")
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


BEING_BROKEN = "A rule is being broken: "


@table("rule_findings")
class RuleFinding(Row):
    """One row per written rule that is being broken, or that another contradicts."""

    finding_id: str = column("Derived from the rule and the subject.", key=True)
    kind: Literal["broken", "contradiction"] = column("Whether the rule is being broken or is contradicted by another.")
    message: str = column("The finding, with both places or the count.")
    instruction_id: str = column("The rule.")
    subject_id: str = column("The pattern or habit that breaks it, or the other rule.")
    session_ids: list[str] = column("The sessions that broke it.")
