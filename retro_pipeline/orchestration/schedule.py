"""The schedule that writes the periodic report."""

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.assets import JOB_NAME
from retro_pipeline.orchestration.resource import TRIGGER_TAG, project_tag
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.policy_file import read_policy

# On the first morning after the period.
_CRON = {"daily": "0 9 * * *", "weekly": "0 9 * * 1", "monthly": "0 9 1 * *"}


def build_schedule() -> dg.ScheduleDefinition:
    """Its times are fixed when the code is loaded; reload the definitions after changing `review.frequency`."""
    try:
        policy = read_policy(Workspace.locate().policy).policy
    except RetroError:
        policy = Policy()  # the UI should still open; the sensor and any run name the cause
    return dg.ScheduleDefinition(
        name="periodic_report",
        job_name=JOB_NAME,
        cron_schedule=_CRON[policy.review.frequency],
        execution_timezone=getattr(policy.zone, "key", None) or "UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Brings everything up to date and writes the {policy.review.frequency} report.",
        tags_fn=lambda context: {**project_tag(Workspace.locate()), TRIGGER_TAG: "schedule"},
    )
