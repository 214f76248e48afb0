"""The demo's story: a new model needs less correcting and its code lasts, though it costs more. An old mistake stops,
another begins, and the last learnings drift.

Two lessons are on trial, and one of them works.
"""

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Settings, Workspace
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.simulation.repository import write_repository
from retro_pipeline.simulation.scenario import PlantedFailure, PlantedLesson, Scenario, Work, jump, steady
from retro_pipeline.simulation.texts import STALE_SCHEMA_PREVENTION, STALE_SCHEMA_WORDINGS

DEMO = Scenario(
    sessions=160,
    seed=1,
    success=jump(0.5, 0.88, at=80),
    model=lambda index: "example-model-1" if index < 80 else "example-model-2",
    friction=steady(0.08),
    work=Work(
        pushback=jump(0.35, 0.12, at=80), kept=jump(0.55, 0.85, at=80), untested_last_edit=jump(0.1, 0.02, at=80)
    ),
    edits_unread=jump(0.35, 0, at=60),
    planted_failures=(PlantedFailure(STALE_SCHEMA_WORDINGS, jump(0, 0.2, at=110), STALE_SCHEMA_PREVENTION),),
    planted_lessons=(
        PlantedLesson(
            "Stop the dev server before the browser tests, since both use port 8000",
            "The browser tests could not start: port 8000 was in use by the dev server",
            chance_without=0.45,
            chance_with=0.04,
        ),
        PlantedLesson(
            "Think carefully about time zones in delivery dates",
            "A delivery date was a day off in another time zone",
            chance_without=0.01,
            chance_with=0.01,
        ),
    ),
    holdout_rate=0.3,
    stray_learnings=jump(0, 1, at=155),
)
_POLICY = f"""experiments:
  holdout_rate: {DEMO.holdout_rate}
prices:
  models:
    example-model-1: {{input: 3, output: 15, cache_read: 0.3}}
    example-model-2: {{input: 5, output: 25, cache_read: 0.5}}
"""


def write_demo(workspace: Workspace) -> None:
    sessions = simulate(DEMO)
    # First, since a repository holds the workspace's state.
    write_repository(workspace.root, [one.code for one in sessions if one.code])
    workspace.write_settings(Settings(synthetic=True))
    write_if_changed(workspace.policy, _POLICY)
    write_history(workspace, sessions)
