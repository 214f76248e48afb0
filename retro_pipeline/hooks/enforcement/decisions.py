"""Follows one session's events with the evaluator, and decides when to step in."""

from collections.abc import Sequence

from retro_pipeline.core.json_values import as_string
from retro_pipeline.core.rule_checks.evaluator import Action, Evaluator, Occasion
from retro_pipeline.hooks.enforcement.actions import (
    UNKNOWN,
    FileReader,
    action_of,
    readings_in,
    result_of,
    text_on_disk,
)
from retro_pipeline.hooks.enforcement.index import EnforcementIndex, Rule
from retro_pipeline.hooks.enforcement.session_state import ByFingerprint, fingerprint
from retro_pipeline.hooks.projects import is_from_codex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CALLS_REMEMBERED = 40


class Decision:
    def __init__(self, occasions: Sequence[Occasion] = ()) -> None:
        self.occasions = occasions  # all that the evaluator found
        self.breaches: list[tuple[Rule, str]] = []  # those to tell the agent of, each with its detail
        self.refusals = 0  # how often it has now been refused for the same cause, with no edit between
        self.is_repeated = False  # the hook is installed twice, and has had this very event

    @property
    def refuses(self) -> bool:
        return any(rule.mode == "refuse" for rule, _ in self.breaches)


class Enforcer:
    def __init__(
        self, index: EnforcementIndex, state: "dict[str, Any]", first_cwd: str, read_file: FileReader = text_on_disk
    ) -> None:
        """`state` is the session's, as JSON, and is changed in place."""
        self._rules, self._tasks, self._first_cwd, self._read_file = index.rules, index.tasks, first_cwd, read_file
        # By the fingerprint of a call's id: the folder in which it began, and whether it was refused or noted.
        self._calls: dict[str, dict[str, Any]] = state.setdefault("calls", {})
        self._refusals: dict[str, int] = state.setdefault("refusals", {})
        self._reminded: list[str] = state.setdefault("reminded", [])
        runs = state["runs"] = {key: own for key, own in state.get("runs", {}).items() if key in index.rules}
        checks = {key: rule.check for key, rule in index.rules.items()}
        touched = ByFingerprint(state.setdefault("touched", {}))
        self._evaluator = Evaluator(checks, index.tasks, {"runs": runs, "touched": touched})

    def decide(self, event: dict[str, object]) -> Decision:
        name = event.get("hook_event_name")
        if name == "Stop":
            return self._at_the_end(event)
        if name == "PreToolUse":
            return self._before_call(event)
        if name == "UserPromptSubmit":
            for reading in readings_in(as_string(event.get("prompt"))):
                self._evaluator.note(reading)
        else:
            self._after_call(event)
        return Decision()

    def _before_call(self, event: dict[str, object]) -> Decision:
        cwd = as_string(event.get("cwd")) or self._first_cwd
        if not (action := action_of(event, cwd, self._first_cwd, self._read_file)):
            return Decision()
        decision, call = self._judge(action, event), self._call(event)
        call.pop("is_noted", None)
        if action.kind == "shell":
            call["cwd"] = cwd  # the next event has the one to which the command's own `cd` led
        if decision.refuses:
            causes = [fingerprint(rule.rule_id, detail) for rule, detail in decision.breaches]
            decision.is_repeated, call["is_refused"] = call.get("is_refused", False), True
            for cause in causes:
                self._refusals[cause] = self._refusals.get(cause, 0) + (not decision.is_repeated)
            decision.refusals = max(self._refusals[cause] for cause in causes)
        elif action.kind == "shell" and is_from_codex(event):
            # Codex tells nothing more of a command that outlives its call, unless the agent asks after it.
            self._evaluator.note(action, *UNKNOWN)
        return decision

    def _after_call(self, event: dict[str, object]) -> None:
        call = self._call(event)
        cwd = call.pop("cwd", None) or as_string(event.get("cwd")) or self._first_cwd
        if call.get("is_noted") or not (action := action_of(event, cwd, self._first_cwd, self._read_file)):
            return
        call["is_noted"], result = True, result_of(event, action, self._tasks)
        self._evaluator.note(action, *result)
        if result.has_worked and action.changes:
            self._refusals.clear()

    def _at_the_end(self, event: dict[str, object]) -> Decision:
        """Decides on the agent's attempt to finish.

        That settles what was due, so only a new edit can get the agent sent back again.
        """
        if event.get("agent_id"):
            return Decision()
        action = Action("finish", as_string(event.get("last_assistant_message")))
        # An agent that has just been refused may be stopping because we told it to.
        is_let_go = event.get("stop_hook_active") or max(self._refusals.values(), default=0) > 1
        decision = Decision(self._evaluator.judge(action)) if is_let_go else self._judge(action, event)
        self._evaluator.note(action)
        self._refusals.clear()
        return decision

    def _judge(self, action: Action, event: dict[str, object]) -> Decision:
        """Decides which of an action's breaches to tell the agent of.

        A refusal comes without reminders. Each reminder is given once to the main agent, and once to each sub-agent.
        """
        decision = Decision(self._evaluator.judge(action))
        broken = [(self._rules[one.key], one.detail) for one in decision.occasions if one.followed is False]
        decision.breaches = [(rule, detail) for rule, detail in broken if rule.mode == "refuse"]
        for rule, detail in () if decision.breaches else broken:
            if (reminder := fingerprint(rule.rule_id, event.get("agent_id"))) not in self._reminded:
                self._reminded.append(reminder)
                decision.breaches.append((rule, detail))
        return decision

    def _call(self, event: dict[str, object]) -> "dict[str, Any]":
        if not (call_id := event.get("tool_use_id")):
            return {}
        call = self._calls.setdefault(fingerprint(call_id, event.get("tool_input")), {})
        for old in list(self._calls)[:-_CALLS_REMEMBERED]:
            del self._calls[old]
        return call
