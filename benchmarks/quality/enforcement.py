"""Real transcripts, replayed as hook events through the hooks' code, beside what the history makes of them."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.common import Record
from benchmarks.quality.hook_events import Sent, of_claude_code, of_codex
from benchmarks.results import Table
from retro_pipeline.core.diagnosis.project_tasks import read_project_tasks
from retro_pipeline.core.rule_checks.definition import validated
from retro_pipeline.history.rule_actions import SessionPart, actions_of, replay
from retro_pipeline.hooks.enforcement.decisions import Enforcer
from retro_pipeline.hooks.enforcement.index import EnforcementIndex, Rule
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext

CHECKS = {
    "no force": {"shape": "forbidden_command", "commands": ["git push --force", "git push -f", "git commit --amend"]},
    "rg": {"shape": "forbidden_command", "commands": ["grep -r"], "instead": ["rg"]},
    "signed": {"shape": "required_option", "commands": ["git commit"], "options": ["-s"]},
    "tested": {"shape": "required_runs", "runs": ["test"], "before": ["commit", "push"]},
    "linted": {"shape": "required_runs", "runs": ["lint"], "before": ["commit"]},
    "finish": {"shape": "required_runs", "runs": ["test"], "before": ["finish"]},
    "protected": {"shape": "protected_path", "files": ["/docs/", "go.mod", "package.json", ".github/"]},
    "read first": {"shape": "action_order", "first": "read", "then": "edit"},
    "no prints": {"shape": "added_text", "must_not_have": ["console.log(", "fmt.Print*", "print("]},
    "parallel": {"shape": "added_text", "when_it_has": ["func Test*"], "must_have": ["t.Parallel()"]},
}


class Comparison(NamedTuple):
    agent: str
    path: Path
    line: int
    check: str
    history: bool | str | None  # whether it was followed; None for no occasion, or "unclear"
    hook: bool | None
    is_refused: bool


def measure(data: Path | None, split: str) -> Iterator[Table]:
    folder = os.environ.get("RETRO_CORPORA")
    if not (corpora := sorted(Path(folder).glob("*/transcripts")) if folder else []):
        print("Skipping the replay of the hooks: set RETRO_CORPORA to the real histories' folder.\n", file=sys.stderr)
        return
    rows, everything = [], []
    for corpus in corpora:
        everything += (found := list(comparisons(corpus)))
        for agent in sorted({one.agent for one in found}):
            rows.append([corpus.parent.name, agent, *_figures([one for one in found if one.agent == agent])])
    for agent in sorted({one.agent for one in everything}):
        rows.append(["All", agent, *_figures([one for one in everything if one.agent == agent])])
    rows.append(["All", "all", *_figures(everything)])
    header = ["History", "Agent", "Occasions", "Same verdict", "Same on whether it is a breach"]
    header += ["Refused, but followed", "Refused, and unclear to the history"]
    yield Table(f"The hooks beside the history, with {len(CHECKS)} checks of all six shapes", header, rows)


def _figures(found: list[Comparison]) -> list[object]:
    """What is unclear to the history is no occasion there. Mostly a sub-agent's transcript is missing."""
    clear = [one for one in found if one.history != "unclear"]
    same = sum(one.history == one.hook for one in clear)
    alike = sum((one.history is False) == (one.hook is False) for one in clear)
    refused = Counter(one.history for one in found if one.is_refused)
    shares = (f"{count / max(1, len(clear)):.2%}" for count in (same, alike))
    return [len(clear), *shares, refused[True], refused["unclear"]]


def comparisons(corpus: Path) -> Iterator[Comparison]:
    rules = [Rule(name, "", validated(check), "refuse", "", "", "") for name, check in CHECKS.items()]
    index = EnforcementIndex(rules, read_project_tasks(corpus.with_name("project")))
    for path in sorted(corpus.rglob("*.jsonl")):
        reading = transcripts.read(path, ReadContext(Policy().zone))
        if reading.conversation and reading.records[0].kind == "transcript":
            yield from _of_session(
                index, reading.records[0].source, SessionPart(str(path), reading.conversation.events, False)
            )


def _of_session(index: EnforcementIndex, agent: str, part: SessionPart) -> Iterator[Comparison]:
    """Compares the calls that reached a hook. One that then failed counts only where the history judges attempts."""
    path, actions = Path(part.path), actions_of([part])
    checks = {key: rule.check for key, rule in index.rules.items()}
    past = {
        (one.line, occasion.key): "unclear" if occasion.followed is None else occasion.followed
        for one, occasion in replay([part], checks, index.tasks)
    }
    sent = list(of_codex(path) if agent == "codex" else of_claude_code(path))
    # Older transcripts do not record a stop, so each reply that the history takes for an ending stands for one.
    sent += [
        Sent(one.line, one.line, {"hook_event_name": "Stop", "last_assistant_message": one.action.target})
        for one in actions
        if one.action.kind == "finish"
    ]
    worked = {one.line for one in actions if not one.call or one.call.status == "ok"}
    state: Record = {}
    for one in sorted(sent, key=lambda one: one.line):
        enforcer = Enforcer(index, state, part.events.directory, lambda _, text=one.file_text: text)
        decision = enforcer.decide(one.event)
        state = json.loads(json.dumps(state))  # as between two processes
        if one.event["hook_event_name"] in ("PreToolUse", "Stop"):
            now = {occasion.key: occasion.followed for occasion in decision.occasions}
            for key, rule in index.rules.items():
                history, hook = past.get((one.call_line, key)), now.get(key)
                if history is not None or (hook is not None and one.call_line in worked):
                    is_refused = any(rule is own for own, _ in decision.breaches)
                    yield Comparison(agent, path, one.call_line, rule.rule_id, history, hook, is_refused)
