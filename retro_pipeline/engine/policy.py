"""The step that reads the policy, and keeps each version of it."""

from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Input, whole_policy
from retro_pipeline.records.bookkeeping import PolicyInForce, PolicyVersion

POLICY_FILE = Input(
    "policy_file", "The file human-policy.yaml, with a person's intent and thresholds. Every key has a default."
)


@all_at_once(version=1, inputs=(POLICY_FILE,), settings=whole_policy, writes=(PolicyVersion, PolicyInForce))
def policy(run: Run) -> int:
    """One row per version of the person's intent and thresholds that a run has used, so that old batches can be
    explained. The version that was read last is in force."""
    store, current = run.store, run.policy
    if store.first(PolicyInForce, policy_id=current.policy_id):
        return 0
    if not store.first(PolicyVersion, policy_id=current.policy_id):
        facts = {"policy_id": current.policy_id, "version": current.version}
        store.insert([PolicyVersion(content=current, first_used_at=run.now, **facts)])
    store.delete(PolicyInForce)
    store.insert([PolicyInForce(policy_id=current.policy_id)])
    return 1
