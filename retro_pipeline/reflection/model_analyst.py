"""Adds a model's reading to the evidence: cached, within limits, and never at the evidence's cost."""

import asyncio
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.hosts import is_on_this_machine, untrusted_host_reason
from retro_pipeline.core.masking import mask, mask_values
from retro_pipeline.core.text import digest, sentence
from retro_pipeline.records.policy import Reflecting
from retro_pipeline.reflection.api_backend import Api
from retro_pipeline.reflection.backend import Backend, NoAnswer, NotReached, NotSetUp, UnusableReply
from retro_pipeline.reflection.claude_code_backend import HeadlessClaude
from retro_pipeline.reflection.findings import ExecutionAnalysis
from retro_pipeline.reflection.prompt import SCHEMA, SYSTEM, build_question
from retro_pipeline.reflection.reply_checks import add_claims, is_an_answer
from retro_pipeline.sources.json_lines import parse_object
from retro_pipeline.sources.loose_json import find_documents

log = logging.getLogger(__name__)

EVIDENCE_STANDS = "The evidence analyst's result stands."


class ModelAnalyst:
    """Asks a model about sessions. One instance serves one run or one request."""

    def __init__(self, settings: Reflecting, cache: Path, offline: bool, calls: int, again: bool = False) -> None:
        """`calls` is the most calls that it may make. With `again`, it ignores cached replies."""
        self._settings, self._cache, self._offline, self._again = settings, cache, offline, again
        self._backend: Backend = HeadlessClaude(settings) if settings.analyst == "claude-code" else Api(settings)
        self._calls_left = calls
        # Once a call has not got through, the others would only add to the load.
        self._obstacle: NotReached | None = None
        self._has_announced = False

    @property
    def has_tried(self) -> bool:
        """Tells whether a request went out before the obstacle was met."""
        return not isinstance(self._obstacle, NotSetUp)

    async def enrich(self, analyses: Sequence[ExecutionAnalysis]) -> None:
        """Those that come first get the calls."""
        turns = asyncio.Semaphore(self._settings.concurrency)
        await asyncio.gather(*(self._enrich(one, turns) for one in analyses if one.context.timeline))

    async def _enrich(self, analysis: ExecutionAnalysis, turns: asyncio.Semaphore) -> None:
        question = build_question(analysis.context)
        try:
            reply = await self._reply_to(question.text, analysis.context.session.session_id, turns)
        except NoAnswer as error:
            analysis.note = f"{sentence(str(error))} {EVIDENCE_STANDS}"
            analysis.may_ask_again = isinstance(error, NotReached)
        else:
            analysis.analyst = self._settings.analyst
            add_claims(analysis, question, reply)

    async def _reply_to(self, question: str, session_id: str, turns: asyncio.Semaphore) -> dict[str, Any]:
        path = self._cache / f"{digest(self._backend.identity, SYSTEM, SCHEMA, question, length=32)}.json"
        entry = (parse_object(path.read_bytes()) if path.is_file() else None) or {}
        had_an_answer = is_an_answer(entry.get("reply"))
        if self._again or not (had_an_answer or entry.get("problem")):
            if self._calls_left <= 0:
                raise NoAnswer("The run had made its `reflection.max_calls_per_run`; `retro reflect ID` asks for one.")
            self._calls_left -= 1
            try:
                async with turns:
                    entry = {"reply": mask_values(_as_answer(await self._ask(question)))}
            except UnusableReply as error:
                entry = {"problem": f"{sentence(str(error))} `retro reflect ID --again` asks anew."}
            if "reply" in entry or not had_an_answer:
                write_if_changed(path, json.dumps(entry | {"session_id": session_id}))  # for `retro forget`
        if problem := entry.get("problem"):
            raise UnusableReply(problem)
        return dict(entry["reply"])

    async def _ask(self, question: str) -> object:
        if self._obstacle:
            raise self._obstacle
        seconds = self._settings.timeout_seconds
        try:
            if self._offline and not is_on_this_machine(self._backend.address):
                raise NotSetUp("The model is not on this machine, and the run is offline.")
            address = self._settings.base_url if self._settings.analyst == "api" else None
            if address and (distrust := untrusted_host_reason(address)):
                raise NotSetUp(distrust)
            self._announce()
            return await asyncio.wait_for(self._backend.ask(SYSTEM, question), seconds)
        except TimeoutError:
            raise NoAnswer(f"The model timed out: no reply within {seconds:g} seconds, retries included.") from None
        except NotReached as error:
            self._obstacle = error
            raise

    def _announce(self) -> None:
        if not self._has_announced:
            whom = self._backend.address or (self._settings.provider if isinstance(self._backend, Api) else "`claude`")
            log.warning("Asking %s about sessions, as the policy's reflection.analyst says.", mask(whom))
        self._has_announced = True


def _as_answer(reply: object) -> dict[str, Any]:
    try:
        options = (one.value for one in find_documents(reply)) if isinstance(reply, str) else [reply]
        for option in options:
            if isinstance(option, dict) and is_an_answer(option):
                return option
    except (ValueError, RecursionError):
        pass
    raise UnusableReply("The model's reply was malformed: it is not the JSON that was asked for.")
