"""The demo's story: a new model does better, an old mistake stops, another begins, and the last learnings drift."""

from retro_pipeline.core.workspace import Settings, Workspace
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.simulation.scenario import PlantedFailure, Scenario, jump, steady
from retro_pipeline.simulation.texts import STALE_SCHEMA_PREVENTION, STALE_SCHEMA_WORDINGS

DEMO = Scenario(
    sessions=160,
    seed=1,
    success=jump(0.5, 0.88, at=80),
    model=lambda index: "example-model-1" if index < 80 else "example-model-2",
    friction=steady(0.08),
    edits_unread=jump(0.35, 0, at=60),
    planted_failures=(PlantedFailure(STALE_SCHEMA_WORDINGS, jump(0, 0.2, at=110), STALE_SCHEMA_PREVENTION),),
    stray_learnings=jump(0, 1, at=155),
)


def write_demo(workspace: Workspace) -> None:
    workspace.write_settings(Settings(synthetic=True))
    write_history(workspace, simulate(DEMO))
