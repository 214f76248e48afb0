"""The retrospection: what an agent says of one session. The models accept it as it is really written."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import digest
from retro_pipeline.records import loose
from retro_pipeline.records.failure_modes import snake_case, standard_mode
from retro_pipeline.records.preferences import Cluster, SignalKind

Outcome = Literal["success", "partial", "failure", "unknown"]
Scope = Literal["private", "context", "global"]

_OUTCOME_WORDS: dict[Outcome, str] = {
    "success": "success successful succeeded succeed ok pass passed done complete completed true 成功",
    "partial": "partial partially partial_success partially_successful partially_complete partially_completed "
    "partially_succeeded mixed incomplete 部分的 一部成功 部分的成功",
    "failure": "failure failed fail unsuccessful not_successful error false 失敗",
    "unknown": "unclear 不明",
}
_OUTCOMES = {word: outcome for outcome, words in _OUTCOME_WORDS.items() for word in words.split()}
_NONE_TO_TELL = re.compile(
    r"(?:(?:there were )?no(?: (?:significant|major|notable|new))? (?:failure|issue|error|problem|learning|lesson)s?"
    r"|none|nothing)(?: were)?(?: (?:encountered|occurred|observed|noted|went wrong|to report))?"
    r"(?: (?:in |during )?(?:this|the) (?:session|task))?\.?|特?に?なし。?",
    re.IGNORECASE,
)
_SCOPES = {"private": "private", "agent": "private", "global": "global", "context": "context", "project": "context"}
_CONFIDENCE_WORDS = frozenset({"very_high", "high", "medium", "moderate", "low", "very_low"})


# Keys, outcomes, categories and modes are the same few words in every file.
_word = lru_cache(maxsize=512)(snake_case)
_mode = lru_cache(maxsize=512)(standard_mode)


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return mask(value).strip() or None
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    if isinstance(value, dict | list | bool):
        raise ValueError(f"must be text, not {loose.shown(value)}")
    return None if value is None else mask(str(value)).strip() or None


def _identifier(value: Any) -> str | None:
    text = _text(int(value) if isinstance(value, float) and value.is_integer() else value)
    if text and len(text) > 300:
        raise ValueError("is longer than 300 characters")
    return text and " ".join(text.split())


def _outcome(value: Any) -> Outcome:
    if loose.is_nothing(value):
        return "unknown"
    if (outcome := _OUTCOMES.get(_word(str(value)))) is None:
        raise ValueError(f"{loose.shown(value)} is not one of success, partial, failure or unknown")
    return outcome


def _confidence(value: Any) -> float | None:
    if isinstance(value, float) and 0 <= value <= 1:
        return round(value, 10)
    # "high" is ordinary, but any number for it would be ours and not the author's.
    if snake_case(str(value)) in _CONFIDENCE_WORDS:
        return None
    if re.fullmatch(r"(?:[2-9]\d|100)(?:\.0)?", str(value).strip()):
        return float(value) / 100
    return loose.read_share(value)


def list_items(value: Any) -> list[Any]:
    """Returns the items of a list field, which may be null, a bare item, or hold a "none"."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if not _says_none(item)]


def _says_none(item: Any) -> bool:
    if isinstance(item, dict):
        return all(map(_says_none, item.values()))
    return loose.is_nothing(item) or (isinstance(item, str) and _NONE_TO_TELL.fullmatch(item.strip()) is not None)


def _citations(value: Any) -> list[str] | None:
    if value is None:
        return None
    items = list_items(re.split(r"[,;]", value) if isinstance(value, str) else value)
    cited = [_identifier(item.get("id", item) if isinstance(item, dict) else item) for item in items]
    return list(dict.fromkeys(identifier for identifier in cited if identifier))


def _or_none(read: Callable[[Any], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: None if loose.is_nothing(value) else read(value))


RequiredText = Annotated[str, BeforeValidator(_text)]
Text = Annotated[str | None, BeforeValidator(_text)]
Identifier = Annotated[str | None, _or_none(_identifier)]
_Flag = Annotated[bool, BeforeValidator(lambda value: not loose.is_nothing(value) and loose.read_truth(value))]


def learning_id_of(insight: str) -> str:
    return f"learn-{digest(insight, length=8)}"


class _Written(BaseModel):
    """Accepts any spelling of a key, its common synonyms, and a bare string for the main field."""

    main_field: ClassVar[str] = ""
    synonyms: ClassVar[dict[str, tuple[str, ...]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _standard_keys(cls, written: Any) -> Any:
        if isinstance(written, str) and cls.main_field:
            return {cls.main_field: written}
        return cls.known_fields(written) if isinstance(written, dict) else written

    @classmethod
    def known_fields(cls, written: dict[Any, Any]) -> dict[str, Any]:
        """Returns the values that this model has a field for, under the field's name."""
        if written.keys() <= cls._field_names():
            return dict(written)
        spelled: dict[str, list[Any]] = {}
        for key, value in written.items():
            spelled.setdefault(_word(str(key)).replace("_", ""), []).append(value)
        fields = {}
        for name, spellings in cls._spellings():
            for values in (spelled[key] for key in spellings if key in spelled):
                if any(value != values[0] for value in values[1:]):
                    raise ValueError(f"{name} is given twice, with different values")
                fields[name] = values[0]
                break
        return fields

    @classmethod
    @cache
    def _field_names(cls) -> frozenset[str]:
        return frozenset(cls.model_fields)

    @classmethod
    @cache
    def _spellings(cls) -> list[tuple[str, list[str]]]:
        return [
            (name, [spelling.replace("_", "") for spelling in (name, *cls.synonyms.get(name, ()))])
            for name in cls.model_fields
        ]


class WrittenLearning(_Written):
    """Something that the session taught."""

    main_field = "insight"
    synonyms: ClassVar = {"insight": ("learning", "lesson", "text", "content", "description"), "id": ("learning_id",)}

    id: Identifier = Field(None, description="What later sessions cite. Derived from the insight if missing.")
    category: Annotated[str | None, _or_none(lambda value: _word(_identifier(value) or "") or None)] = Field(
        None, description="understanding, implementation, process, or one of your own."
    )
    insight: RequiredText
    confidence: Annotated[float | None, _or_none(_confidence)] = Field(None, ge=0, le=1)
    applied: _Flag = False
    scope: Annotated[Scope | None, BeforeValidator(lambda value: _SCOPES.get(_word(str(value))))] = Field(
        None, description="private to the retrospection's agent, context for the project (the default), or global."
    )
    from_tool_output: _Flag = Field(False, description="Its words are a tool's, so it waits for a person.")

    @model_validator(mode="after")
    def _derive_id(self) -> "WrittenLearning":
        self.id = self.id or learning_id_of(self.insight)
        return self


class WrittenFailure(_Written):
    """Something that went wrong in the session."""

    main_field = "description"
    synonyms: ClassVar = {
        "description": ("failure", "text", "issue", "problem", "error", "summary", "what_happened"),
        "mode": ("failure_mode", "type"),
        "root_cause": ("cause",),
        "prevention": ("fix", "mitigation"),
    }

    mode: Annotated[str | None, _or_none(lambda value: _mode(_identifier(value) or "") or None)] = Field(
        None, description="A standard failure mode or one of your own. Classified if missing."
    )
    description: Text = None
    root_cause: Text = None
    prevention: Text = None
    from_tool_output: _Flag = Field(False, description="The prevention's words are a tool's, so no hook passes it on.")

    @model_validator(mode="after")
    def _says_something(self) -> "WrittenFailure":
        if not (self.description or self.root_cause or self.mode):
            raise ValueError("has no description")
        return self


def _one_of(options: Any) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        names = {name.replace("_", ""): name for name in get_args(options)}
        spelled = snake_case(str(value)).replace("_", "").replace("judgement", "judgment")
        if (name := names.get(spelled) or names.get(f"{spelled}s")) is None:
            raise ValueError(f"{loose.shown(value)} is not one of {', '.join(names.values())}")
        return str(name)

    return read


def _topic(value: Any) -> str | None:
    """Normalises a topic's name. A whole name, such as `lp:defaults:tabs`, gives its last part."""
    return re.sub(r"[^\w-]+", "_", (_identifier(value) or "").rpartition(":")[2].lower()).strip("_")[:60] or None


class WrittenSignal(_Written):
    """A sign of how the user wants the agent to work."""

    synonyms: ClassVar = {"kind": ("type", "signal_type"), "statement": ("text", "description", "preference")}

    kind: Annotated[SignalKind, BeforeValidator(_one_of(SignalKind))]
    cluster: Annotated[Cluster | None, _or_none(_one_of(Cluster))] = Field(None, description="Inferred if missing.")
    topic: Annotated[str | None, _or_none(_topic)] = Field(None, description="A short name. Inferred if missing.")
    statement: RequiredText = Field(description="What the user wants, as an instruction to the agent.")
    explicit: _Flag = Field(False, description="The user declared it, as with always or never.")
    temporary: _Flag = Field(False, description="It is an exception for this time.")
    contradicts: _Flag = Field(False, description="It goes against what the topic has stood for.")


class Retrospection(_Written):
    """What an agent, or a person, says of one session. Secrets are masked on validation."""

    synonyms: ClassVar = {
        "timestamp": ("date", "created_at"),
        "intent": ("goal",),
        "outcome": ("result", "status"),
        "learnings": ("lessons", "lessons_learned"),
        "learnings_applied": ("applied_learnings",),
        "time_spent_minutes": ("time_spent", "duration_minutes"),
    }

    session_id: Identifier = Field(None, description="Default: the file's name.")
    task_id: Identifier = None
    timestamp: Annotated[datetime | None, _or_none(loose.read_time)] = Field(
        None, description="Without a zone: the policy's timezone. Default: the file's time."
    )
    intent: Text = Field(None, description="The session's goal.")
    outcome: Annotated[Outcome, BeforeValidator(_outcome)] = "unknown"
    learnings: Annotated[list[WrittenLearning], BeforeValidator(list_items)] = []
    failures: Annotated[list[WrittenFailure], BeforeValidator(list_items)] = []
    learnings_applied: Annotated[list[str] | None, BeforeValidator(_citations)] = Field(
        None, description="Ids of earlier learnings or lessons. Absent means not recorded; an empty list means none."
    )
    preference_signals: Annotated[list[WrittenSignal], BeforeValidator(list_items)] = []
    time_spent_minutes: Annotated[float | None, _or_none(loose.read_minutes)] = None
    task_type: Identifier = None
    domain: Identifier = None
    agent_id: Identifier = None
    model: Identifier = None


def explain(error: ValidationError) -> str:
    """Describes the first problem, as `field: cause`. Pydantic's own text would quote the input unmasked."""
    problem = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    wording = {"missing": "is missing", "string_type": "is empty", "model_type": "must be an object or text"}
    cause = wording.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{place}: {cause}" if place else cause
