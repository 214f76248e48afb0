"""The step that raises each batch's alerts, and the alerts that stand now."""

from collections.abc import Sequence

from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.alert_rules import raise_alerts
from retro_pipeline.metrics.batch_figures import FIGURES, load_figures
from retro_pipeline.metrics.batches import latest_batches, with_look_back
from retro_pipeline.metrics.muting import MUTES, silences
from retro_pipeline.metrics.rule_alerts import load_conduct, rule_alerts
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.figures import Alert
from retro_pipeline.records.history import Batch
from retro_pipeline.records.rules import RuleOccasion, WrittenRule
from retro_pipeline.store.store import Store


@per_batch(
    version=2,
    reads=(*FIGURES, RuleOccasion, WrittenRule, *MUTES, PolicyVersion),
    writes=(Alert,),
    events=lambda run: {f"{one.subject} until {one.end_batch}": one.first_batch for one in silences(run.store)},
)
def alerts(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch and finding that needs a person. An issue alerts when it first recurs, comes back or gets
    worse. Only the alerts of the latest full batch and the open one are shown."""
    figures = load_figures(run.store, with_look_back(run.store, chunk, LOOK_BACK))
    conduct = load_conduct(run.store, [session for one in figures for session in one.sessions])
    silent, rows = silences(run.store), []
    for index, batch in enumerate(chunk, len(figures) - len(chunk)):
        history = [one for one in figures[: index + 1] if one.batch.last_position >= batch.first_position - LOOK_BACK]
        number = batch.batch_number
        muted = {one.subject for one in silent if one.first_batch <= number and one.lasts_in(number)}
        policy = run.policy_with_id(batch.policy_id)
        rows += [*raise_alerts(history, policy, muted), *rule_alerts(history, conduct, policy)]
    run.store.insert(rows)


def current_alerts(store: Store) -> list[Alert]:
    """Returns the alerts of the latest full batch and the open one, each finding once, the most serious first."""
    latest = [batch.batch_number for batch in latest_batches(store)]
    found = store.select(Alert, batch_number=latest, order_by="batch_number")
    # The newest look at a trend replaces the one before.
    standing = {one.finding: one for one in found if one.kind != "trend" or one.batch_number == latest[-1]}
    weight = (
        "trend",
        "rule",
        "recurring_issue",
        "unverified_success",
        "drift",
        "application_rate",
        "recurring_issue_rate",
    )
    return sorted(standing.values(), key=lambda one: (weight.index(one.kind), -len(one.session_ids), one.subject))
