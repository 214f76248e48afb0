"""The policy: a person's intent and thresholds. Every key has a default."""

import re
from datetime import UTC, tzinfo
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import digest
from retro_pipeline.records import loose
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.reflections import AnalystName

DEFAULT_MODEL = "all-MiniLM-L6-v2"
DEFAULT_ANTHROPIC_MODEL = "claude-haiku-5-5"
LOCAL_QDRANT = "local"
QDRANT_KEY = "RETRO_QDRANT_KEY"
Frequency = Literal["daily", "weekly", "monthly"]


def _whole_number(value: Any) -> int:
    number = loose.read_number(value)
    if not number.is_integer():
        raise ValueError(f"{loose.shown(value)} is not a whole number")
    return int(number)


def _dollars(value: Any) -> float:
    return loose.read_number(value.strip().removeprefix("$") if isinstance(value, str) else value)


def _sentences(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    # Unquoted, `- Tests: always run them` is a mapping to YAML and a sentence to its author.
    texts = [", ".join(f"{k}: {v}" for k, v in item.items()) if isinstance(item, dict) else item for item in items]
    return [mask(text).strip() if isinstance(text, str) else text for text in texts if text]


def _zone_name(name: str) -> str:
    known = {zone.lower(): zone for zone in available_timezones()}
    if name.strip().lower() not in known:
        raise ValueError(f"{loose.shown(name)} is not a time zone; write a name such as Europe/Berlin or UTC")
    return known[name.strip().lower()]


def _names(value: Any) -> Any:
    items = [] if loose.is_nothing(value) else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError("must be a list of task types, such as [review, security]")
    return [name for item in items for part in re.split("[,;、]", item) if (name := snake_case(part))]


def _commands(value: Any) -> Any:
    items = [] if loose.is_nothing(value) else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.strip() for item in items):
        raise ValueError("must be a list of commands, such as [make qa, ./ci.sh unit]")
    return [mask(item) for item in items]


def _address(address: str, example: str, key_name: str) -> str:
    parts = urlsplit(address)
    if "@" in parts.netloc or parts.query or mask(address) != address:
        raise ValueError(f"must hold no login or query. Put the key in the environment variable {key_name}")
    # With any other character, an HTTP client could find another host in it than the check of trusted hosts does.
    is_plain = re.fullmatch(r"(?i)https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d+)?(/\S*)?", address)
    if not is_plain or parts.port == 0:
        raise ValueError(f"{loose.shown(address)} is not an address such as {example}")
    return address


def _endpoint(address: str) -> str:
    return _address(address, "http://localhost:11434/v1", "RETRO_API_KEY")


def _qdrant(place: str) -> str | None:
    if place.lower() in ("off", "false", "no", "none", ""):
        return None
    if place.lower() == LOCAL_QDRANT:
        return LOCAL_QDRANT
    return _address(place, f"http://localhost:6333, nor the word {LOCAL_QDRANT}", QDRANT_KEY)


def _collection(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise ValueError(f"{loose.shown(name)} must be up to 64 letters, digits, hyphens and underscores")
    return name


def _provider(value: Any) -> Any:
    return snake_case(value).replace("_", "").removesuffix("compatible") if isinstance(value, str) else value


_Share = Annotated[float, BeforeValidator(loose.read_share), Field(ge=0, le=1)]
_Dollars = Annotated[float, BeforeValidator(_dollars), Field(ge=0, le=100_000)]
_Count = Annotated[int, BeforeValidator(_whole_number)]
_Truth = Annotated[bool, BeforeValidator(loose.read_truth)]
_Sentences = Annotated[list[str], BeforeValidator(_sentences)]
_Commands = Annotated[list[str], BeforeValidator(_commands)]
_Names = Annotated[list[str], BeforeValidator(_names)]
_Seconds = Annotated[float, BeforeValidator(loose.read_seconds)]
_LOWER_CASE = BeforeValidator(lambda value: snake_case(value).replace("_", "-") if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Intent(Section):
    primary_goals: _Sentences = Field(
        [
            "Write correct code that passes its tests",
            "Learn patterns that carry over to other tasks",
            "Repeat fewer failures",
        ],
        description="What the agent is for. A learning that bears on one of these has not drifted.",
    )
    constraints: _Sentences = Field(
        ["Prefer simple solutions over clever ones", "Test before calling it done", "Do not introduce regressions"],
        description="What the agent must hold to. A learning that goes against one of these has drifted.",
    )


class Thresholds(Section):
    alert_on_drift_score: _Share = Field(0.3, description="Alert when more than this share of learnings drifted.")
    alert_on_recurring_issues: _Count = Field(
        3, ge=1, description="Sessions with the same issue that make it recurring."
    )
    min_learning_application_rate: _Share = Field(
        0.5, description="Alert when due learnings are applied in clearly less than this share of sessions."
    )
    max_recurring_issue_rate: _Share = Field(
        0.25, description="Alert when clearly more than this share of a batch's failures are recurring issues."
    )


class Automation(Section):
    meta_retrospect_every_n_sessions: _Count = Field(
        5, ge=1, description="Sessions in a batch, and new sessions that make the sensor or the hook start a run."
    )
    auto_apply_high_confidence_learnings: _Truth = Field(
        True, description="Deliver a lesson as soon as its confidence reaches the threshold. Else it takes 3 sessions."
    )
    high_confidence_threshold: _Share = Field(
        0.8, description="The confidence from which a learning counts as high-confidence."
    )
    run_after_sessions: _Truth = Field(
        True, description="Let the SessionEnd hook start a run in the background, where no daemon is running."
    )
    dagster_runs_kept: _Count = Field(
        30,
        ge=0,
        description="Runs that Dagster's history keeps, at about 1 MB each. 0 keeps all. No result is in them.",
    )


class Experiments(Section):
    holdout_rate: _Share = Field(
        0, description="The share of its sessions that each lesson is withheld from, to see if it helps. Try 0.3."
    )


class Reflecting(Section):
    automatic: _Truth = Field(True, description="Let each run reflect on the sessions that qualify.")
    min_duration_seconds: _Seconds = Field(300, ge=0, description="A session qualifies if it was active for longer.")
    always_reflect_types: _Names = Field(
        ["review", "architecture", "security"], description="A session of one of these task types qualifies."
    )
    reflect_on_failure: _Truth = Field(True, description="A session that failed, wholly or in part, qualifies.")
    reflect_on_retry: _Truth = Field(
        True, description="A session qualifies if a call failed, or the user refused or interrupted one."
    )
    deep_types: _Names = Field(
        ["architecture", "security"], description="Task types that get a deep reflection, as every failure does."
    )
    quick_types: _Names = Field(
        ["docs", "chore", "question"], description="Task types that get a quick one, if the session succeeded."
    )
    analyst: Annotated[AnalystName, _LOWER_CASE] = Field(
        "evidence", description="evidence needs no model. claude-code and api send a masked digest of each session."
    )
    provider: Annotated[Literal["anthropic", "openai"], BeforeValidator(_provider)] = Field(
        "anthropic", description="The API's dialect: anthropic, or openai for any compatible server. Needs [api]."
    )
    model: str | None = Field(
        None,
        min_length=1,
        description=f"The model to ask. Default: Claude Code's own; with anthropic, {DEFAULT_ANTHROPIC_MODEL}.",
    )
    base_url: Annotated[str, AfterValidator(_endpoint)] | None = Field(
        None, description="The API's address, such as http://localhost:11434/v1. It gets no key but RETRO_API_KEY."
    )
    max_calls_per_run: _Count = Field(10, ge=0, description="Sessions that one run may send, the newest first.")
    concurrency: _Count = Field(2, ge=1, le=32, description="Calls under way at once.")
    timeout_seconds: _Seconds = Field(120, gt=0, description="The time for one call, with its retries.")
    max_budget_usd: Annotated[float, BeforeValidator(loose.read_number)] = Field(
        0.5, gt=0, description="What one call of the claude-code analyst may cost."
    )


class Proposing(Section):
    threshold: Annotated[float, BeforeValidator(loose.read_number)] = Field(
        3.5, ge=1, le=5, description="The total score from which an improvement or a skill is put before you."
    )
    max_improvements: _Count = Field(2, ge=0, description="New improvements in a batch.")
    max_skills: _Count = Field(1, ge=0, description="New skills in a batch.")
    max_open: _Count = Field(10, ge=0, description="Proposals of all types that may wait for you at once.")
    memory_file: str | None = Field(
        None,
        min_length=1,
        description="A Memory MCP file, read for what is known, rejected and pending. Never written.",
    )


class Review(Section):
    frequency: Annotated[Frequency, _LOWER_CASE] = Field("weekly", description="The period of the scheduled report.")
    sample_rate: _Share = Field(0.05, description="The share of sessions that each report lists for a spot check.")


class Embedding(Section):
    model: str = Field(DEFAULT_MODEL, min_length=1, description="A sentence-transformers model's name or folder.")
    backend: Annotated[Literal["auto", "sentence-transformers"], _LOWER_CASE] = Field(
        "auto", description="auto runs the default model on ONNX Runtime, and any other on sentence-transformers."
    )
    contradiction_model: str | None = Field(
        None,
        min_length=1,
        description="An NLI model that finds learnings against a constraint, such as "
        "cross-encoder/nli-MiniLM2-L6-H768. Needs the [models] extra. Default: a check on the words.",
    )


class Publishing(Section):
    qdrant: Annotated[str, AfterValidator(_qdrant)] | None = Field(
        None,
        description="Publish vectors to this Qdrant: an address such as http://localhost:6333, or local for a folder "
        "in RETRO_HOME. Needs [qdrant].",
    )
    qdrant_collection: Annotated[str, AfterValidator(_collection)] = Field(
        "retro", description="The start of the collection's name. The embedding model's name follows it."
    )
    cypher: _Truth = Field(False, description="Write the graph to .claude/retro/graph.cypher, for Neo4j.")


class History(Section):
    keep_texts: _Truth = Field(True, description="Store the masked words of transcripts. Without them, counts stay.")
    keep_texts_days: _Count | None = Field(
        None, ge=1, description="Remove a transcript's words this many days after it ended. Default: never."
    )


class Checks(Section):
    test: _Commands = Field([], description="Further commands that run tests, each by its first words: `./ci.sh unit`.")
    lint: _Commands = Field([], description="Further commands that lint.")
    build: _Commands = Field([], description="Further commands that build.")


class Price(BaseModel):
    """Dollars per million tokens. Without a price of their own, the cache's tokens count as input."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


def _with_plain_keys(price: Any) -> Any:
    return {snake_case(key): value for key, value in price.items()} if isinstance(price, dict) else price


class Prices(Section):
    models: dict[str, Annotated[Price, BeforeValidator(_with_plain_keys)]] = Field(
        {},
        description="Dollars per million tokens, for a model that has no list price or another for you: "
        "`my-model: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}`.",
    )


class Projects(Section):
    aliases: dict[str, str] = Field(
        {}, description="With --all-projects: a folder or git remote, and the project name to file its sessions under."
    )


# These spend money, start a program, load a model's code, read outside the project, send data or erase some.
NEEDING_CONSENT = (
    *(("reflection", name) for name in ("analyst", "provider", "model", "base_url")),
    *(("reflection", name) for name in ("max_calls_per_run", "concurrency", "timeout_seconds", "max_budget_usd")),
    *(("embedding", name) for name in Embedding.model_fields),
    *(("history", name) for name in History.model_fields),
    ("proposals", "memory_file"),
    ("publishing", "qdrant"),
)


class Policy(Section):
    """The content of `.claude/meta/human-policy.yaml`."""

    version: str = Field("1.0", description="Your label for this policy; each batch records it.")
    timezone: Annotated[str, AfterValidator(_zone_name)] | None = Field(
        None, description="The zone of reports, and of times written without one. Default: the machine's."
    )
    intent: Intent = Intent()
    thresholds: Thresholds = Thresholds()
    automation: Automation = Automation()
    experiments: Experiments = Experiments()
    history: History = History()
    checks: Checks = Checks()
    prices: Prices = Prices()
    reflection: Reflecting = Reflecting()
    proposals: Proposing = Proposing()
    review: Review = Review()
    embedding: Embedding = Embedding()
    publishing: Publishing = Publishing()
    projects: Projects = Projects()

    @property
    def policy_id(self) -> str:
        """Returns a hash that tells two policies apart even if their author kept the version."""
        return digest(self.model_dump_json(exclude_defaults=True), length=8)

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        try:
            return tzlocal.get_localzone()
        except (LookupError, ValueError):
            return UTC
