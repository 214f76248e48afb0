"""A step of the pipeline, as it declares itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Required, TypedDict, Unpack

from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.schema import Row

Tables = tuple[type[Row], ...]
Compute = Callable[[Run, Checkpoint], int]


@dataclass(frozen=True)
class Input:
    """Files outside the store that steps read."""

    name: str
    description: str


@dataclass(frozen=True)
class HeadStart:
    """Work of a step that another process can begin while the steps before it still run."""

    after: type[Row]  # it is begun once the step that writes this table has had much to do
    begin: Callable[[Run], object]


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """One asset's work. Its parents are the steps that write what it reads."""

    name: str
    description: str
    compute: Compute  # returns how many files, sessions or batches it worked on
    # Raise it when the step would give other results. It then runs again; with a `unit`, from the start.
    version: int | str
    reads: Tables = ()
    writes: Tables = ()  # the first is its main table
    table_assets: Tables = ()  # those of its tables that are assets of their own, under their names
    inputs: tuple[Input, ...] = ()
    # Tables of later steps, which it reads as the last run left them. They make no edge.
    feedback: Tables = ()
    # What its watermark counts. A step without one has no partial results, and so never starts over.
    unit: Literal["revision", "batch"] | None = None
    # The part of the policy that its results depend on. A step with tables and a `unit` starts over when that changes.
    settings: Callable[[Policy], object] | None = None
    # It also starts over when this changes.
    cache_key: Callable[[Run], str] | None = None
    # Anything else outside the store that calls for another look.
    watches: Callable[[Run], object] | None = None
    # Later steps run it when it is out of date. Set it on a new step, which users' selections of assets do not name.
    runs_on_demand: bool = False
    head_start: HeadStart | None = None

    @property
    def asset_names(self) -> list[str]:
        return [self.name, *(table.table_name for table in self.table_assets)]


class Declaration(TypedDict, total=False):
    """The fields of `Step` that the decorators take."""

    version: Required[int | str]
    reads: Tables
    writes: Tables
    table_assets: Tables
    inputs: tuple[Input, ...]
    feedback: Tables
    unit: Literal["revision", "batch"]
    settings: Callable[[Policy], object]
    cache_key: Callable[[Run], str]
    watches: Callable[[Run], object]
    runs_on_demand: bool
    head_start: HeadStart


def step(**declared: Unpack[Declaration]) -> Callable[[Compute], Step]:
    """Declares a function as a step. Its name and docstring become the asset's."""

    def declare(compute: Compute) -> Step:
        description = " ".join((compute.__doc__ or "").split())
        return Step(name=compute.__name__, description=description, compute=compute, **declared)

    return declare


def whole_policy(policy: Policy) -> str:
    """Serves as the `settings` of a step that any key of the policy may affect."""
    return policy.policy_id


# Lessons and rules both read them.
RULE_FILES = Input(
    "rule_files",
    "The files CLAUDE.md, AGENTS.md and .claude/rules, their imports, the user's own, the policy's constraints, and "
    "the checks in .claude/meta/rule-checks.yaml.",
)
