"""The audit of the written rules, sorted into what a reader wants to see first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from retro_pipeline.records.rules import AuditedRule, DeadReference, RuleVerdict
from retro_pipeline.rules.loading import CODEX
from retro_pipeline.store.store import Store

# What `gather_rules` reads.
RULE_FINDINGS = (AuditedRule, DeadReference)


class Unloaded(NamedTuple):
    """The rules of one file that agents in use are never given."""

    path: str
    agents: list[str]
    rule_count: int
    is_cut_off: bool  # the start of the file is read


@dataclass(frozen=True)
class RuleFindings:
    standing: list[AuditedRule]  # those that most sessions broke first
    removed: list[AuditedRule]
    dead: list[DeadReference]  # the costliest first

    def with_verdict(self, verdict: RuleVerdict) -> list[AuditedRule]:
        return [one for one in self.standing if one.verdict == verdict]

    @property
    def checked(self) -> list[AuditedRule]:
        return [one for one in self.standing if one.verdict != "not_checkable"]

    @property
    def unloaded(self) -> list[Unloaded]:
        counts = Counter((one.path, *one.not_loaded_by) for one in self.standing if one.not_loaded_by)
        read_by_codex = {one.path for one in self.standing if CODEX not in one.not_loaded_by}
        return [
            Unloaded(path, agents, count, is_cut_off=agents == [CODEX] and path in read_by_codex)
            for (path, *agents), count in counts.most_common()
        ]


def gather_rules(store: Store) -> RuleFindings:
    return sort_rules(store.select(AuditedRule), store.select(DeadReference, order_by="-session_count path line"))


def sort_rules(rules: Sequence[AuditedRule], dead: list[DeadReference]) -> RuleFindings:
    ordered = sorted(rules, key=lambda one: (-one.sessions_broken, -one.occasions, one.path, one.line))
    return RuleFindings([one for one in ordered if not one.until], [one for one in ordered if one.until], dead)
