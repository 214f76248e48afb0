"""Tables of the learning loop: lessons, their deliveries, and what came of those."""

from datetime import datetime
from typing import Literal

from retro_pipeline.records.history import LearningOrigin
from retro_pipeline.records.results import Rate
from retro_pipeline.records.retrospection import Scope
from retro_pipeline.records.schema import COUNT, SHARE, Row, column, joined, table
from retro_pipeline.records.session_record import DrawKind

LessonState = Literal["candidate", "active", "belief", "rule", "retired"]
LessonVerdict = Literal["helps", "hurts", "no_clear_effect", "too_early"]
Hold = Literal["guardrail", "conflict", "tool_output", "risky", "clone"]
Measure = Literal["failure", "friction", "success"]
ALL_LESSONS = "all"
UNCONTROLLED = "uncontrolled-"
DELIVERED_STATES = ("active", "belief")
LONGEST_LESSON = 2000  # characters

_BATCH = "batch_plan.batch_number"

BELIEF_CONFIDENCE = 0.85


@table("lesson_verdicts")
class TrialVerdict(Row):
    """One row per lesson whose trial has come to a verdict."""

    lesson_id: str = column("The lesson.", key=True, references="lessons.lesson_id")
    verdict: LessonVerdict = column("What its trial shows; too_early without one.", index=True)


@table("lessons")
class Lesson(Row):
    """One row per distinct lesson: one idea, however many sessions wrote it down."""

    lesson_id: str = column("Derived from its first learning.", key=True)
    text: str = column("The lesson, in the words of its first learning.")
    state: LessonState = column("Hooks deliver those that are active or a belief.", index=True)
    verdict: LessonVerdict = joined(TrialVerdict, default="too_early")
    reason: str = column("Why it is in this state.")
    origin: LearningOrigin = column("reflection, if no author has written it down.", default="reported")
    held: Hold | None = column("What keeps it a candidate, whatever its confidence.", default=None, index=True)
    from_tool_output: bool = column("Whether every session that wrote it had its words from a tool.", default=False)
    from_clone: bool = column("Whether its words are those of a file that came with the clone.", default=False)
    decided_as: str | None = column("The id under which a person kept or retired it.", default=None, index=True)
    conflicts_with: list[str] = column("Lessons that say the opposite, until a person settles it.")
    stale: str | None = column("Why it may be out of date.", default=None, index=True)
    category: str | None = column("The first category that one of its learnings states.", default=None)
    scope: Scope = column("private to an agent, context for the project, or global.", default="context", index=True)
    agent_id: str | None = column("The agent that a private lesson is for; null for the main one.", default=None)
    project: str = column("Where it was learned.")
    entry_id: str | None = column("The `.learnings` entry that it is, if no session wrote it.", default=None)
    logged_as: list[str] | None = column("Every `.learnings` entry that says it.", default=None)
    is_adopted: bool = column("Whether it is another project's global lesson.", default=False)
    confidence: float | None = column("The highest that an author stated.", default=None, between=SHARE)
    session_count: int = column("Sessions that wrote it down.", between=(1, None))
    independent_sessions: int = column(
        "Sessions that wrote it without having been shown it, and were two hours or a task type apart.",
        between=(1, None),
    )
    applied_sessions: int = column("Later sessions that cite it or one of its learnings.", between=COUNT)
    pattern_ids: list[str] = column("The patterns that it should prevent.")
    file_kinds: list[str] | None = column(
        "The kinds of file with which hooks give it, such as `go` and `go test`.", default=None
    )
    failure_sessions: int = column("Sessions that have met one of those.", default=0, between=COUNT)
    first_learned_at: datetime = column("The time of its first session.")
    last_learned_at: datetime = column("The time of its last session.")
    last_session_id: str = column("The last session that wrote it down.")
    last_used_at: datetime | None = column("When it was last learned or applied.", default=None, index=True)
    last_position: int | None = column(
        "The last session that wrote it, cited it or met one of its patterns.", default=None, index=True
    )

    @property
    def is_delivered(self) -> bool:
        return self.state in DELIVERED_STATES


@table("lesson_sources")
class LessonSource(Row):
    """One row per learning, with the lesson that it belongs to."""

    learning_key: str = column("The learning.", key=True, references="learnings.learning_key")
    lesson_id: str = column("The lesson.", index=True)
    own_lesson_id: str = column("The id that the learning would have given a lesson. It leads to this one.", index=True)
    session_id: str = column("The session that wrote it.", index=True)
    project: str = column("That session's project. Lessons merge only within one.")
    owner: str | None = column("The agent, if the learning is private; empty for the main one.")
    number: int = column("Its place among all learnings, from 1.", index=True, between=(1, None))
    is_first: bool = column("Whether it began the lesson.")
    opposes: list[str] | None = column("If so, the earlier lessons that say the opposite.", index=True)
    failure_ids: list[str] = column("The failures of its session that it speaks of.")
    batch_number: int = column("Its session's batch.", index=True, references=_BATCH)


@table("deliveries")
class Delivery(Row):
    """One row per session and lesson or fix that it was eligible for, whether delivered or withheld."""

    session_id: str = column(
        f"The session. It may have left no transcript. `{UNCONTROLLED}…` for an MCP call that named none.", key=True
    )
    item_id: str = column("The lesson's id at the time, or the pattern whose fix it was.", key=True, index=True)
    kind: DrawKind = column("Whether the item is a lesson or a fix.")
    route: str = column("The hook that drew it: start, prompt, file or failure. Or mcp.")
    drawn_at: datetime = column("When the item was drawn for the session.", index=True)
    withheld: bool = column("Whether the session went without it.")
    probability: float = column("The chance that it had of being withheld; 0 outside a trial.", between=SHARE)
    holdout_rate: float = column("The session's hold-out rate.", between=SHARE)
    is_control: bool = column("Whether the session was drawn to get nothing at all.")
    path: str = column("The hooks' log.")
    line: int = column("The line in that log.", between=COUNT)


@table("lesson_funnels")
class Funnel(Row):
    """One row per lesson that a session has been eligible for. Each number counts sessions."""

    lesson_id: str = column("The lesson.", key=True)
    eligible: int = column("Sessions for which a hook chose the lesson.", between=(1, None))
    delivered: int = column("Eligible sessions that were shown the lesson.", between=COUNT)
    withheld: int = column("Eligible sessions from which the lesson was withheld.", between=COUNT)
    applied: int = column("It was shown, and the retrospection cites it.", between=COUNT)
    came_back: int | None = column("It was shown, and its pattern then occurred; null if it has none.", between=COUNT)


@table("lesson_occasions")
class LessonOccasion(Row):
    """One row per recent session and earlier lesson that its transcript shows it to have kept to or gone against."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    lesson_id: str = column("The lesson.", key=True, references="lessons.lesson_id")
    followed: bool = column("Whether the session kept to it.")
    judged_by: Literal["check", "pattern"] = column("A check derived from its words, or whether its failure came.")
    detail: str = column("What the session did against it; empty if it kept to it.")
    was_delivered: bool = column("Whether a hook gave it to the session.")
    batch_number: int = column("The session's batch.", index=True, references=_BATCH)
    path: str = column("The transcript.")
    line: int = column("The line that shows the breach, or else the occasion.", between=COUNT)


@table("lesson_effects")
class LessonEffect(Row):
    """One row per lesson and measure, and per measure for all lessons together."""

    lesson_id: str = column(f"The lesson, or `{ALL_LESSONS}`.", key=True)
    measure: Measure = column(
        "What counts against a session: the lesson's failure, more friction than usual, or no success.", key=True
    )
    design: Literal["randomised", "observational"] = column("Against the hold-out, or just before and after.")
    with_lesson: Rate = column(
        "Sessions that the measure counts against, of those that got the lesson or came after it."
    )
    without_lesson: Rate = column(
        "Sessions that the measure counts against, of those that were denied the lesson or came before it."
    )
    change: float | None = column("With minus without, so below 0 is good.", between=(-1, 1))
    change_low: float | None = column("Lower end of its interval.", between=(-1, 1))
    change_high: float | None = column("Upper end of its interval.", between=(-1, 1))
    log10_bayes_factor: float | None = column("The evidence for any effect; null if observational.", default=None)
    verdict: LessonVerdict = column("Always too_early if observational.", default="too_early")
