"""The step that keeps each version of the policy."""

from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step
from retro_pipeline.records.bookkeeping import PolicyVersion


@step(tables=(PolicyVersion,))
def policy(run: Run) -> int:
    """One row per version of the person's intent and thresholds that a run has used, so that old batches can be
    explained. Every key of human-policy.yaml has a default."""
    return keep_policy(run)


def keep_policy(run: Run) -> bool:
    current = run.policy
    if run.store.first(PolicyVersion, policy_id=current.policy_id):
        return False
    version = PolicyVersion(
        policy_id=current.policy_id, version=current.version, content=current, first_used_at=run.now
    )
    with run.store.transaction():
        run.store.insert([version])
    return True
