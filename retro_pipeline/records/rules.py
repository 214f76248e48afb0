"""Tables of written rules: their history, their checks, and how they were kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from retro_pipeline.records.schema import COUNT, Row, column, table

Origin = Literal["project", "user", "policy"]
RuleVerdict = Literal["followed", "broken", "never_applied", "too_early", "not_checkable"]
RuleEffect = Literal["helped", "no_clear_effect", "got_worse", "kept_anyway"]
Enforcement = Literal["refuse", "remind"]
ReferenceKind = Literal["path", "command", "script", "skill"]
_RULE = "written_rules.rule_id"


@dataclass(frozen=True)
class Wording:
    """A rule as it stood from one time on."""

    since: datetime | None  # null if it is older than all that is known
    text: str
    check: dict[str, Any] | None
    agents: list[str]  # those that loaded it then; none while it was removed, before it was put back
    merged_at: datetime | None = None  # until then only a branch had it


@table("written_rules")
class WrittenRule(Row):
    """One row per statement that the agents are or were given, with its wordings. It may only describe."""

    rule_id: str = column("It stays the same when the statement is reworded or moved.", key=True)
    text: str = column("Its latest wording, masked.")
    is_rule: bool = column("Whether it tells the agent what to do.")
    origin: Origin = column("A file of the project, the user's own file, or the policy.")
    instruction_id: str | None = column("Its row in `instructions`, if it has one now.")
    applies_to: list[str] = column("The paths for whose work it is loaded; empty for all.")
    since: datetime | None = column("When it was first written; null if that is not known.")
    until: datetime | None = column("When it was removed; null while it stands.")
    wordings: list[Wording] = column("Each wording with its check and its readers, the oldest first.")
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)


@table("rule_history")
class RuleHistory(Row):
    """One row per part of what is kept of the rule files' past, so that git's history is read only once."""

    part: str = column("The last look, the commits that were read, or the statements' history.", key=True)
    content: str = column("It as JSON, with masked texts.", compressed=True)


@table("dead_references")
class DeadReference(Row):
    """One row per path, command, script or skill that a standing statement names and that does not exist."""

    rule_id: str = column("The statement.", key=True, references=_RULE)
    name: str = column("The name as it is written.", key=True)
    kind: ReferenceKind = column("What it is taken to name.")
    likely_name: str | None = column("What is probably meant.")
    is_certain: bool = column("Whether that is near certain, as after a rename that git shows.")
    failure_ids: list[str] = column("The failures of sessions that looked for it.")
    session_count: int = column("The sessions with such a failure.", between=COUNT)
    line_text: str = column("The line that has the name, masked.")
    path: str = column("The file.")
    line: int = column("The line that has the name.", between=COUNT)

    @property
    def subject_id(self) -> str:
        """Returns the subject of a proposal that mends this reference."""
        return f"reference {self.name}"


@table("rule_checks")
class RuleOccasion(Row):
    """One row per occasion on which a rule could be kept or broken, those before it was written included."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    ordinal: int = column("Order within the session.", key=True)
    rule_id: str = column("The rule.", index=True, references=_RULE)
    followed: bool = column("Whether it was kept. An occasion without clear evidence has no row.")
    in_force: bool = column("Whether the session had been given the rule. If not, it is part of the baseline.")
    detail: str = column("Of a breach: what was done, or was missing.")
    path: str = column("The transcript.")
    line: int = column("The line of the call or reply.", between=COUNT)


@table("interventions")
class Intervention(Row):
    """One row per time that a hook refused a call or an ending, or gave a reminder, for an enforced rule."""

    session_id: str = column("The session.", key=True)
    ordinal: int = column("Order within the session.", key=True)
    rule_id: str = column("The rule.", index=True)
    mode: Enforcement = column("What the hook did.")
    at: datetime = column("When it did so.")


@table("rules")
class AuditedRule(Row):
    """One row per written rule, and per other statement that names something missing, with what came of it."""

    rule_id: str = column("It stays the same when the rule is reworded or moved.", key=True, references=_RULE)
    text: str = column("Its latest wording, masked.")
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)
    since: datetime | None = column("When it was first written; null if that is not known.")
    until: datetime | None = column("When it was removed; null while it stands.")
    check: dict[str, Any] | None = column("What is checked; null if nothing can be.")
    check_source: Literal["derived", "written"] | None = column("From the rule's words, or from a person's file.")
    verdict: RuleVerdict = column("How it has been kept since it was written.")
    occasions: int = column("Occasions in the sessions that were given it.", between=COUNT)
    broken: int = column("Those on which it was broken.", between=COUNT)
    sessions: int = column("The sessions that had those occasions.", between=COUNT)
    sessions_broken: int = column("The sessions that broke it.", between=COUNT)
    occasions_before: int = column("Occasions in the sessions before it was written.", between=COUNT)
    broken_before: int = column("Those on which it would have been broken.", between=COUNT)
    change: float | None = column("The share broken since, minus that before, within each person.", between=(-1, 1))
    change_low: float | None = column("Lower end of its 95% interval.", between=(-1, 1))
    change_high: float | None = column("Upper end of its 95% interval.", between=(-1, 1))
    effect: RuleEffect | None = column("What writing it did; null with too few sessions before or since.")
    started_breaking_at: datetime | None = column(
        "When it last came to be broken in several of ten sessions, at first or after a calm."
    )
    tokens: int = column("About how many tokens it adds to each session that loads it.", between=COUNT)
    not_loaded_by: list[str] = column("The agents in use that never load its file.")
    missing: list[str] = column("The paths, commands, scripts and skills that it names and that do not exist.")
    enforced: Enforcement | None = column("What the hooks do about a breach.")
    interventions: int = column("Times that the hooks stepped in.", between=COUNT)
    occasions_enforced: int = column("Occasions since it has been enforced.", between=COUNT)
    broken_enforced: int = column("Those on which it was broken all the same.", between=COUNT)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"
