"""The step that proposes changes. It writes to the store alone."""

from dataclasses import replace

from retro_pipeline.core.workspace import KNOWLEDGE
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step, whole_policy
from retro_pipeline.history.loading import TEXTS, latest_sessions
from retro_pipeline.metrics.muting import MUTES
from retro_pipeline.proposals.drafting.drafter import Drafter, ExtraDrafts
from retro_pipeline.proposals.drafting.drafts import Draft, mirrored_for_codex
from retro_pipeline.proposals.drafting.from_rules import RULE_EVIDENCE
from retro_pipeline.proposals.follow_up import since_approval
from retro_pipeline.proposals.journal import DECISIONS, approvals_in_force, decisions_in_force, follow_merges
from retro_pipeline.proposals.memory_mcp import memory_of
from retro_pipeline.proposals.rejections import Rejections
from retro_pipeline.proposals.selection import SelectionContext, select_proposals
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.comparisons import SuccessFactor
from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.events import JudgedCheck, ToolCall, Transcript, Turn
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Batch, BatchMember, FailureMode
from retro_pipeline.records.lessons import Delivery, Lesson, LessonEffect, LessonSource, TrialVerdict
from retro_pipeline.records.preferences import Preference, Signal, SignalTopic
from retro_pipeline.records.proposals import WITHDRAWN, Instruction, Proposal, RuleFinding
from retro_pipeline.records.rules import DeadReference
from retro_pipeline.rules.audit import agents_in_use
from retro_pipeline.rules.written_rules import WrittenRules
from retro_pipeline.sources.memory_mcp import read_memory

_EVIDENCE = (
    *(*TEXTS, *DECISIONS, *MUTES, Batch, BatchMember, FailureMode, Pattern, SuccessFactor, Instruction, Preference),
    *(Lesson, LessonSource, LessonEffect, TrialVerdict, LessonDecision, Delivery, StoredVector),
    *(*RULE_EVIDENCE, DeadReference, JudgedCheck, ToolCall, Transcript, Turn, Signal, SignalTopic),
)


def _remembered(run: Run) -> list[tuple[str, str]]:
    exported = run.workspace.root / KNOWLEDGE
    return [*run.resource(memory_of).known, *(read_memory(exported).known if exported.exists() else ())]


def selection_context(run: Run) -> SelectionContext:
    store, memory = run.store, run.resource(memory_of)
    earlier, rules = store.select(Proposal), WrittenRules(store.select(Instruction, order_by="path line"), run.models)
    for proposal in earlier:
        follow_merges(store, proposal)
    return SelectionContext(
        settings=run.policy.proposals,
        model=run.models,
        objection_to=run.objection_to,
        rules=rules,
        remembered=_remembered(run),
        rejections=Rejections(decisions_in_force(store), run.models, memory.rejected, memory.rejected_categories),
        batch_number=store.highest(Batch, "batch_number"),
        earlier=earlier,
        taken_ids=[one.proposal_id for one in rules.all if one.proposal_id],
    )


def _codex_file(run: Run) -> str:
    return "AGENTS.override.md" if (run.workspace.root / "AGENTS.override.md").is_file() else "AGENTS.md"


def _outside_the_store(run: Run) -> object:
    memory = run.resource(memory_of)
    rejections = memory.rejected, sorted(memory.rejected_categories)
    return _codex_file(run), _remembered(run), *rejections, sorted(run.policy_file.lines)


def proposal_step(extra: ExtraDrafts) -> Step:
    @all_at_once(
        version=5,
        reads=(*_EVIDENCE, *extra.reads),
        writes=(Proposal, RuleFinding),
        settings=whole_policy,
        watches=lambda run: (_outside_the_store(run), extra.watches(run)),
    )
    def proposals(run: Run) -> int:
        """One row per proposed change: from patterns, broken rules, success factors, trials, preferences and the
        pipeline's own settings. Each is scored, filtered and limited. Nothing is written until a person approves."""
        return _propose(run, extra)

    return proposals


def _propose(run: Run, extra: ExtraDrafts) -> int:
    store = run.store
    if run.workspace.all_projects:
        return 0  # a change is to one project's files
    context, sessions = selection_context(run), latest_sessions(store)
    earlier, approved = context.earlier, approvals_in_force(store)
    drafter = Drafter(run, sessions, context.rules, [one.proposal for one in approved], context.batch_number)
    found = list(drafter.draft_all(extra))
    if "codex" in agents_in_use(store):
        for draft in (one for one in found if isinstance(one, Draft)):
            draft.proposal = mirrored_for_codex(draft.proposal, _codex_file(run))
    current = {one.id: one for one in select_proposals([one for one in found if isinstance(one, Draft)], context)}
    since = {entry.proposal_id: since_approval(store, entry, sessions) for entry in approved}
    rows = list(({one.id: _without_a_draft(one, since.get(one.id)) for one in earlier} | current).values())
    store.save(_changed(run, rows, {one.id: one for one in store.select(Proposal)}))
    store.delete(RuleFinding)
    store.insert(list({one.finding_id: one for one in found if isinstance(one, RuleFinding)}.values()))
    return len(rows)


def _without_a_draft(proposal: Proposal, since: str | None) -> Proposal:
    if proposal.state in ("approved", "rejected"):
        return replace(proposal, since=since)
    if proposal.title == WITHDRAWN:  # its key may hold the session's words, and no draft has needed it
        proposal = replace(proposal, key=f"withdrawn {proposal.id}", subject_ids=[])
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
