"""A run of claude-crew, as its work folder tells it. And the table of its tasks."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel

from retro_pipeline.records.schema import COUNT, Row, column, table

Status = Literal["pending", "running", "retrying", "success", "partial", "failure", "timeout", "skipped"]
Quality = Literal["GREEN", "YELLOW", "RED"]
UNDER_WAY = ("pending", "running", "retrying")


class Verdict(BaseModel):
    """The front matter of a result or of the report. What it does not state is null."""

    status: Status | None = None
    quality: Quality | None = None
    completeness: float | None = None
    errors: list[str] = []


class Result(Verdict):
    file: str
    is_finished: bool


class Attempt(BaseModel):
    """An entry of the log."""

    status: Status | None = None
    model: str | None = None
    started: AwareDatetime | None = None
    finished: AwareDatetime | None = None
    seconds: float | None = None
    retries: int = 0
    error: str | None = None


class Brief(BaseModel):
    """What can be said of a task's instructions without keeping them."""

    size: int  # bytes, so that Japanese weighs about as much as English
    steps: int
    names_its_output: bool
    vague_words: list[str]


class Task(BaseModel):
    number: int
    title: str = ""
    persona: str | None = None
    model: str | None = None
    depends_on: list[int] = []
    wave: int | None = None
    line: int = 1  # in plan.md
    brief: Brief | None = None
    attempts: list[Attempt] = []
    result: Result | None = None

    @property
    def label(self) -> str:
        return f"Task {self.number} ({self.title})" if self.title else f"Task {self.number}"

    @property
    def retries(self) -> int:
        return max([len(self.attempts) - 1, *(one.retries for one in self.attempts), 0])

    @property
    def logged_status(self) -> Status | None:
        return self.attempts[-1].status if self.attempts else None

    @property
    def is_done(self) -> bool:
        result = self.result
        return bool(result and result.status == "success" and result.is_finished and result.completeness in (None, 100))

    @property
    def is_green(self) -> bool:
        return bool(self.result and self.result.is_finished and self.result.quality == "GREEN")

    @property
    def errors(self) -> list[str]:
        logged = [one.error for one in self.attempts if one.error]
        return list(dict.fromkeys([*logged, *(self.result.errors if self.result else ())]))


class Note(BaseModel):
    """A learning that a worker put forward."""

    name: str
    type: str
    observation: str
    file: str
    line: int


class CrewRun(BaseModel):
    run_id: str
    timestamp: AwareDatetime
    request: str | None = None
    report: Verdict | None = None
    is_under_way: bool = False
    minutes: float | None = None
    tasks: list[Task] = []
    notes: list[Note] = []


class CrewSettings(BaseModel):
    """From claude-crew's config.yaml."""

    worker_max_turns: int | None = None
    turns_line: str | None = None  # that key's line, as it is written
    threshold: float = 3.5
    max_improvements: int = 2
    max_skills: int = 1
    max_skills_in_light_mode: int = 2


@table("crew_tasks")
class CrewTask(Row):
    """One row per task of a claude-crew run."""

    session_id: str = column("The run.", key=True, references="sessions.session_id")
    number: int = column("The task's number in the plan.", key=True)
    title: str = column("The task's title in the plan.")
    persona: str | None = column("The kind of worker.")
    model: str | None = column("The model that the log names, else the one in the plan.")
    succeeded: bool | None = column("Whether its result is a finished success; null if it was skipped or goes on.")
    quality: Quality | None = column("The quality that the task's result file states.")
    retries: int | None = column("Attempts after the first; null without a log.", between=COUNT)
    failure_patterns: list[str] = column("The failure patterns that the task shows.")
