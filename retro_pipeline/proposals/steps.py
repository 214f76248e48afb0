"""The step that proposes changes. It writes to the store alone."""

from dataclasses import replace

from retro_pipeline.core.workspace import KNOWLEDGE
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import all_at_once
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.integrations.crew.steps import crew_setup
from retro_pipeline.lessons.ledger import is_gone
from retro_pipeline.lessons.states import files_named
from retro_pipeline.lessons.steps import lesson_effects
from retro_pipeline.metrics.comparisons import success_factors
from retro_pipeline.metrics.patterns import patterns
from retro_pipeline.proposals.drafting.drafter import Drafter
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.proposals.follow_up import since_approval
from retro_pipeline.proposals.journal import approvals_in_force, decisions_in_force, follow_merges
from retro_pipeline.proposals.preferences.steps import preferences
from retro_pipeline.proposals.rejections import Rejections
from retro_pipeline.proposals.selection import Background, sift
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.crew import CrewTask
from retro_pipeline.records.decisions import Mute
from retro_pipeline.records.history import Batch
from retro_pipeline.records.proposals import Instruction, Proposal, RuleFinding
from retro_pipeline.rules.steps import instructions
from retro_pipeline.rules.written_rules import WrittenRules
from retro_pipeline.sources.memory_file import read_memory


def _remembered(run: Run) -> list[tuple[str, str]]:
    exported = run.workspace.root / KNOWLEDGE
    return [*run.memory.known, *(read_memory(exported).known if exported.exists() else ())]


def background_of(run: Run) -> Background:
    store, memory = run.store, run.memory
    earlier, rules = store.select(Proposal), WrittenRules(store.select(Instruction, order_by="path line"), run.models)
    for proposal in earlier:
        follow_merges(store, proposal)
    return Background(
        settings=run.policy.proposals,
        reader=run.models,
        objection_to=run.objection_to,
        rules=rules,
        remembered=_remembered(run),
        rejections=Rejections(decisions_in_force(store), run.models, memory.rejected, memory.rejected_categories),
        batch_number=store.highest(Batch, "batch_number"),
        earlier=earlier,
        taken_ids=[one.proposal_id for one in rules.all if one.proposal_id],
    )


def _circumstances(run: Run) -> object:
    store = run.store
    written, upstream = store.select(Instruction), store.select(Progress, step=[one.name for one in proposals.needs])
    gone = [
        name for one in written if one.proposal_id for name in files_named(one.text) if is_gone(run.workspace, name)
    ]
    rejected = (run.memory.rejected, sorted(run.memory.rejected_categories))
    # `retro crew` stores proposals too, under the limits of its run alone.
    from_crew = sorted(store.values(Proposal, "id", run_id=""))
    crew = crew_setup(run, run.workspace.root) if store.first(CrewTask) else None
    return (
        upstream,
        from_crew,
        crew,
        written,
        gone,
        store.select(Mute),
        _remembered(run),
        rejected,
        sorted(run.policy_file.lines),
    )


@all_at_once(
    patterns,
    success_factors,
    lesson_effects,
    preferences,
    instructions,
    tables=(Proposal, RuleFinding),
    basis=_circumstances,
)
def proposals(run: Run) -> int:
    """One row per proposed change: from patterns, broken rules, success factors, trials, preferences and the
    pipeline's own settings. Each is scored, filtered and limited. Nothing is written until a person approves."""
    store = run.store
    if run.workspace.all_projects:
        return 0  # a change is to one project's files
    background, sessions = background_of(run), latest_sessions(store)
    earlier, approved = background.earlier, approvals_in_force(store)
    drafter = Drafter(run, sessions, background.rules, [one.proposal for one in approved], background.batch_number)
    found = list(drafter.draft_all())
    current = {one.id: one for one in sift([one for one in found if isinstance(one, Draft)], background)}
    since = {entry.proposal_id: since_approval(store, entry, sessions) for entry in approved}
    rows = list(({one.id: _without_a_draft(one, since.get(one.id)) for one in earlier} | current).values())
    store.save(_changed(run, rows, {one.id: one for one in store.select(Proposal)}))
    store.delete(RuleFinding)
    store.insert(list({one.finding_id: one for one in found if isinstance(one, RuleFinding)}.values()))
    return len(rows)


def _without_a_draft(proposal: Proposal, since: str | None) -> Proposal:
    if proposal.state in ("approved", "rejected"):
        return replace(proposal, since=since)
    return replace(proposal, state="dropped", reason="The evidence no longer calls for it.")


def _changed(run: Run, rows: list[Proposal], stored: dict[str, Proposal]) -> list[Proposal]:
    def is_the_same(row: Proposal) -> bool:
        return (
            (old := stored.get(row.id)) is not None
            and bool(old.run_id)
            and old == replace(row, run_id=old.run_id, policy_id=old.policy_id)
        )

    return [
        replace(row, run_id=run.options.run_id, policy_id=run.policy.policy_id) for row in rows if not is_the_same(row)
    ]
