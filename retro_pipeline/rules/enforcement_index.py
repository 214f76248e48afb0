"""Publishes the enforced rules for the hooks."""

from collections.abc import Sequence
from datetime import timedelta

from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.locations import RULE_STATES
from retro_pipeline.core.masking import mask
from retro_pipeline.core.rule_checks.definition import in_words
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step
from retro_pipeline.history.judging import judge_of
from retro_pipeline.hooks.enforcement.index import EnforcementIndex, Rule
from retro_pipeline.records.policy import Policy
from retro_pipeline.rules.enforced import ENFORCED, EnforcedRule, enforced_rules

_STATES_ARE_KEPT = timedelta(days=7)


def _declared_checks(policy: Policy) -> object:
    return policy.checks.model_dump()


@step(version=1, reads=ENFORCED, settings=_declared_checks, runs_on_demand=True)
def enforcement_index(run: Run, checkpoint: Checkpoint) -> int:
    """The file from which the hooks enforce rules, .claude/retro/enforced.json: the approved checks, and the project's
    scripts. It is there only while a rule is enforced."""
    if run.workspace.all_projects:
        return 0
    rules = enforced_rules(run.store)
    needs_tasks = any(rule.check["shape"] == "required_runs" for rule in rules)
    has_changed = publish(run.workspace, rules, run.resource(judge_of).tasks if needs_tasks else NO_TASKS)
    for path in (run.workspace.state / RULE_STATES).glob("*"):
        # With nothing enforced the hooks follow no session, so what they knew goes out of date.
        if not rules or run.now.timestamp() - path.stat().st_mtime > _STATES_ARE_KEPT.total_seconds():
            path.unlink(missing_ok=True)
    return has_changed


def publish(workspace: Workspace, rules: Sequence[EnforcedRule], tasks: ProjectTasks) -> bool:
    """Publishes the enforced rules for the hooks, and returns whether the file has changed."""
    path = workspace.enforcement_index
    if not rules:
        was_there = path.exists()
        path.unlink(missing_ok=True)
        return was_there
    masked = ProjectTasks((script._replace(command=mask(script.command)) for script in tasks.scripts), tasks.declared)
    own = [
        Rule(one.rule_id, one.proposal_id, one.check, one.mode, one.text, one.place, in_words(one.check))
        for one in rules
    ]
    return write_if_changed(path, EnforcementIndex(own, masked).encode())
