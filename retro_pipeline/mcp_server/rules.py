"""What came of the written rules, as far as the agent may be told."""

from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from retro_pipeline.core.clone import Clone
from retro_pipeline.core.workspace import RULE_CHECKS, Workspace
from retro_pipeline.lessons.hook_wording import inert
from retro_pipeline.mcp_server.results import MOST_BYTES, BrokenRule, Rules, fitting, left_out
from retro_pipeline.reports.queries.rules import RuleFindings
from retro_pipeline.reports.rule_sections import summary_of
from retro_pipeline.rules.wording import describe_reference


def rules_for_agent(workspace: Workspace, found: RuleFindings, zone: tzinfo, limit: int) -> Rules:
    broken, dead = found.with_verdict("broken"), found.dead
    in_all, clone = len(broken) + len(dead), Clone()

    def is_own(path: str) -> bool:
        # A file that is gone may have been tracked when it was read.
        file = Path.home() / path[2:] if path.startswith("~/") else workspace.root / path
        return workspace.is_a_project and file.is_file() and not (clone.has(file) or clone.has(workspace.root / path))

    if not workspace.trusts_clone:
        broken = [
            one for one in broken if is_own(one.path) and (one.check_source != "written" or is_own(str(RULE_CHECKS)))
        ]
        # The likely name is that of a file or script in the clone.
        dead = [replace(one, likely_name=None) for one in dead if is_own(one.path)]
    allowed = len(broken) + len(dead)
    rules = fitting((BrokenRule.of(one, zone) for one in broken[:limit]), room=MOST_BYTES // 2)
    references = fitting((inert(describe_reference(one)) for one in dead[:limit]), room=MOST_BYTES // 2)
    notes = (
        left_out(allowed - len(rules) - len(references)),
        f"{in_all - allowed:,} from the clone's files withheld until a person runs `retro trust`." * (allowed < in_all),
    )
    note = " ".join(filter(None, notes)) or None
    return Rules(summary=summary_of(found), broken=rules, dead_references=references, note=note)
