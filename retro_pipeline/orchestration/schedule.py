"""The schedule that writes the periodic report."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import dagster as dg
from dagster._check import CheckError

from retro_pipeline.orchestration.instance import project_tag
from retro_pipeline.orchestration.jobs import REPORT_JOB_NAME
from retro_pipeline.orchestration.partitions import ReportPeriods
from retro_pipeline.orchestration.resource import REPORT_TAG, TRIGGER_TAG, RetroProject
from retro_pipeline.orchestration.run_log import log_level
from retro_pipeline.reports.periods import Period

# Each report is written on the first morning after its period.
_CRON = {"daily": "0 9 * * *", "weekly": "0 9 * * 1", "monthly": "0 9 1 * *"}


def build_schedule(project: RetroProject, periods: ReportPeriods) -> dg.ScheduleDefinition:
    @dg.schedule(
        job_name=REPORT_JOB_NAME,
        cron_schedule=_CRON[periods.frequency],
        execution_timezone=periods.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Brings everything up to date and writes the {periods.frequency} report.",
    )
    def periodic_report(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        day = _time_of(context).astimezone(ZoneInfo(periods.timezone)).date()
        key = str(Period.around(day, periods.frequency).before.first)
        tags = {**project_tag(project.workspace()), TRIGGER_TAG: "schedule", REPORT_TAG: key}
        return dg.RunRequest(partition_key=key, tags=tags, run_config=log_level("INFO"))

    return periodic_report


def _time_of(tick: dg.ScheduleEvaluationContext) -> datetime:
    """Returns the tick's scheduled time, which may be long past.

    A tick that a program evaluates may have none, and gets the present.
    """
    try:
        return tick.scheduled_execution_time
    except CheckError:
        return datetime.now(UTC)
