"""Draws a history from a scenario. The same scenario gives the same history."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from typing import Any

from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace
from retro_pipeline.history.merging import lesson_id_of
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog, draw
from retro_pipeline.records.session_record import LearningRecord
from retro_pipeline.simulation.scenario import PlantedLesson, Scenario
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, STRAY_LEARNINGS, TOPICS, Topic
from retro_pipeline.simulation.transcript import REJECTION, UNREAD, Transcript
from retro_pipeline.simulation.work import WrittenCode, add_work

# Errors come in bursts: each session's own rate is the scenario's times a gamma variable of this shape.
_BURSTINESS = 2.0
_USAGE = {"input_tokens": 20, "output_tokens": 300, "cache_read_input_tokens": 60_000}


@dataclass(frozen=True)
class SimulatedSession:
    retrospection: dict[str, Any]
    transcript: Transcript | None
    start: datetime
    eligible: list[Item]
    holdout_rate: float
    code: WrittenCode | None = None


def simulate(scenario: Scenario) -> list[SimulatedSession]:
    simulator = _Simulator(scenario)
    return [simulator.session(index) for index in range(scenario.sessions)]


def write_history(workspace: Workspace, sessions: Iterable[SimulatedSession]) -> None:
    """Saves the sessions where the workspace's runs find them."""
    retrospections, transcripts = workspace.root / RETROSPECTIONS, workspace.root / "transcripts"
    retrospections.mkdir(parents=True, exist_ok=True)
    for session in sessions:
        text = json.dumps(session.retrospection, indent=2) + "\n"
        (retrospections / f"{session.retrospection['session_id']}.json").write_text(text, "utf-8")
        if session.transcript:
            session.transcript.write(transcripts)
        if session.eligible:
            session_id, now = session.retrospection["session_id"], session.start.timestamp()
            with SessionLog(str(workspace.state), session_id, session.holdout_rate, now) as log:
                log.deliver("", session.eligible, "start")
    if transcripts.exists():
        workspace.remember_transcripts([transcripts])


class _Simulator:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._random = random.Random(scenario.seed)
        self._one_offs = self._random.sample(ONE_OFF_FAILURES, len(ONE_OFF_FAILURES))
        self._strays = cycle(STRAY_LEARNINGS)
        self._latest_learning: dict[Topic, str] = {}

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance

    def session(self, index: int) -> SimulatedSession:
        scenario, topic = self._scenario, self._random.choice(TOPICS)
        session_id = f"sim-{scenario.seed}-{index:04d}"
        start = scenario.start + timedelta(hours=scenario.hours_apart * index)
        goal = self._random.choice(topic.goals)
        outcome = "success" if self._happens(scenario.success(index)) else self._random.choice(["partial", "failure"])
        retrospection = {
            "session_id": session_id,
            "timestamp": start.isoformat(),
            "intent": goal,
            "outcome": outcome,
            "model": scenario.model(index),
            "failures": self._failures(index),
        }
        if scenario.application:
            applies = topic in self._latest_learning and self._happens(scenario.application(index))
            retrospection["learnings_applied"] = [self._latest_learning[topic]] if applies else []
        retrospection["learnings"] = self._learnings(index, topic)
        eligible = [item for lesson in scenario.planted_lessons if (item := self._try(lesson, index, retrospection))]
        transcript = self._transcript(index, session_id, start, goal, topic)
        code = None
        if transcript and scenario.work:
            code = add_work(transcript, scenario.work, index, f"src/{topic.file}", start)
        return SimulatedSession(retrospection, transcript, start, eligible, scenario.holdout_rate, code)

    def _try(self, lesson: PlantedLesson, index: int, retrospection: dict[str, Any]) -> Item | None:
        """Adds the lesson's effect to the session, and returns the item that a hook would draw for."""
        if index == 0:
            retrospection["learnings"].append({"insight": lesson.text, "category": "process", "confidence": 0.9})
            retrospection["failures"].append({"description": lesson.failure, "prevention": lesson.text})
            return None
        item = Item(lesson_id_of(LearningRecord(id="", insight=lesson.text, line=0), None), "lesson", lesson.text)
        is_withheld, *_ = draw(retrospection["session_id"], item, self._scenario.holdout_rate)
        luck = random.Random(f"{retrospection['session_id']} {lesson.text}")
        if luck.random() < (lesson.chance_without if is_withheld else lesson.chance_with):
            retrospection["failures"].append({"description": lesson.failure, "prevention": lesson.text})
        elif not is_withheld and luck.random() < 0.3:
            retrospection.get("learnings_applied", []).append(item.item_id)
        return item

    def _failures(self, index: int) -> list[dict[str, Any]]:
        failures = [
            {"description": self._random.choice(one.wordings), "mode": one.mode, "prevention": one.prevention}
            for one in self._scenario.planted_failures
            if self._happens(one.chance(index))
        ]
        if self._happens(self._scenario.one_off_failures(index)) and self._one_offs:
            failures.append({"description": self._one_offs.pop()})
        return failures

    def _learnings(self, index: int, topic: Topic) -> list[dict[str, Any]]:
        self._latest_learning[topic] = f"learn-{index:04d}"
        insight = self._random.choice(topic.learnings)
        learnings = [{"id": self._latest_learning[topic], "insight": insight, "confidence": 0.8}]
        if self._happens(self._scenario.stray_learnings(index)):
            learnings.append({"insight": next(self._strays), "confidence": 0.6})
        return learnings

    def _transcript(self, index: int, session_id: str, start: datetime, goal: str, topic: Topic) -> Transcript | None:
        if not (friction := self._scenario.friction):
            return None
        path = f"/shop/src/{topic.file}"
        transcript = Transcript(session_id, start, model=self._scenario.model(index)).prompt(goal)
        if self._scenario.work:
            transcript.usage = _USAGE
        if self._happens(self._scenario.edits_unread(index)):
            transcript.call("Edit", path, UNREAD, is_error=True)
        transcript.call("Read", path).call("Edit", path)
        chance = friction(index) * self._random.gammavariate(_BURSTINESS, 1 / _BURSTINESS)
        for _ in range(int(self._random.lognormvariate(2.3, 0.7))):
            if not self._happens(chance):
                transcript.call(self._random.choice(["Read", "Edit"]), path)
            elif self._happens(0.3):
                transcript.call("Edit", path, REJECTION, is_error=True)
            else:
                transcript.run_tests(passed=False)
        return transcript.run_tests(passed=True)
