"""Reflects on one session, on request."""

import asyncio
from pathlib import Path
from typing import get_args

from retro_pipeline.api.reflection_store import ReflectionStore
from retro_pipeline.api.session_lookup import find_session
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.judging import Judge
from retro_pipeline.language.guardrail import guardrail_of
from retro_pipeline.records.loose import shown
from retro_pipeline.records.reflections import Depth, ExpertiseUpdate, ExtractedLearning, ReflectionResult
from retro_pipeline.reflection import conclusions
from retro_pipeline.reflection.context import TaskContext
from retro_pipeline.reflection.context_gathering import ContextGatherer
from retro_pipeline.reflection.evidence_analyst import analyse
from retro_pipeline.reflection.findings import ExecutionAnalysis
from retro_pipeline.reflection.model_analyst import ModelAnalyst
from retro_pipeline.reflection.trigger import ReflectionTrigger
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.opening import store_or_empty


class MetacognitiveReflectionService:
    """Reflects on a session on request, without waiting for a run. A mistake of the caller's raises RetroError."""

    def __init__(self, project: Workspace | Path | str | None = None, offline: bool = False) -> None:
        self._workspace, self._offline = Workspace.of(project), offline
        self._policy = read_policy(self._workspace).policy
        self.trigger = ReflectionTrigger(self._policy.reflection)
        self.store = ReflectionStore(self._workspace, offline)

    async def reflect_on_task(
        self, task_id: str | None = None, depth: Depth | None = "standard", again: bool = False
    ) -> ReflectionResult:
        """All five steps, and the result is saved unless that would lose learnings. A `depth` of None is the policy's
        choice. With `again`, a model is asked even if its reply is cached."""
        context = await self.gather_task_context(task_id, depth)
        if not context.threads:
            # A reflection made while the transcript existed must not be replaced by a poorer one.
            if earlier := await self.store.get_reflection(context.session.session_id):
                return earlier.model_copy(update={"note": "The transcript is gone, so this is the earlier reflection."})
            analysis = analyse(context)
            analysis.note = "The session has no transcript, so there is nothing to add to what is known of it."
            return conclusions.conclude(analysis, guardrail_of(self._policy))
        result = conclusions.conclude(await self.analyze_execution(context, again), guardrail_of(self._policy))
        earlier = await self.store.get_reflection(context.session.session_id)
        if earlier and _would_lose_learnings(result, earlier):
            kept = f"It is not saved: the earlier {earlier.depth} reflection has learnings that it lacks."
            return result.model_copy(update={"note": " ".join(filter(None, (result.note, kept)))})
        await self.store.save_reflection(result)
        return result

    async def gather_task_context(self, task_id: str | None = None, depth: Depth | None = "standard") -> TaskContext:
        """Takes a task's or a session's id; by default the latest session."""
        if depth not in (None, *get_args(Depth)):
            raise RetroError(f"The depth {shown(depth)} is none of quick, standard and deep.")
        return await asyncio.to_thread(self._gather, (task_id or "").strip() or None, depth)

    def _gather(self, task_id: str | None, depth: Depth | None) -> TaskContext:
        with store_or_empty(self._workspace) as store:
            session, sourced_records = find_session(self._workspace, store, self._policy, task_id)
            depth = depth or self.trigger.get_reflection_depth(session.inferred_task_type, session.outcome)
            return ContextGatherer(store, Judge(self._workspace, self._policy), [session]).gather(
                session, sourced_records, depth
            )

    async def analyze_execution(self, context: TaskContext, again: bool = False) -> ExecutionAnalysis:
        """The only step that asks a model, if the policy names one."""
        analysis, settings = analyse(context), self._policy.reflection
        if settings.analyst != "evidence":
            self._workspace.prepare()
            await ModelAnalyst(settings, self._workspace.replies, self._offline, 1, again).enrich([analysis])
        return analysis

    async def extract_learnings(self, analysis: ExecutionAnalysis) -> list[ExtractedLearning]:
        return conclusions.extract_learnings(analysis, guardrail_of(self._policy))

    async def update_expertise_models(self, analysis: ExecutionAnalysis) -> list[ExpertiseUpdate]:
        """How the task moves the `expertise` table, which counts each session once, however often this is called."""
        return conclusions.expertise_updates(analysis.context)

    async def generate_recommendations(self, analysis: ExecutionAnalysis) -> list[str]:
        return conclusions.recommend(analysis, guardrail_of(self._policy))


def _would_lose_learnings(new: ReflectionResult, earlier: ReflectionResult) -> bool:
    """Tells whether the new reflection drops learnings because it is shallower or lacks the model's reply."""
    is_shallower = conclusions.MOST_OF_EACH[new.depth] < conclusions.MOST_OF_EACH[earlier.depth]
    is_less = is_shallower or new.analyst == "evidence" != earlier.analyst
    lost = {one.content for one in earlier.learnings_extracted} - {one.content for one in new.learnings_extracted}
    return is_less and bool(lost) and new.transcript_mark == earlier.transcript_mark
