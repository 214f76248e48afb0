"""What a run finds in each real history. It needs a `retro run` in each `RETRO_CORPORA/NAME/project`.

The tables go into the manual, so they hold only counts and our own wording, never a person's name or words.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.quality.common import corpus_stores
from benchmarks.results import Table
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.language.pattern_wording import TOLD
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import COST, KEPT_CODE, PUSHBACK, Measure
from retro_pipeline.records.policy import Policy
from retro_pipeline.reports.issue_verdict import mistakes
from retro_pipeline.reports.queries.findings import Findings, gather_findings


def measure(data: Path | None, split: str) -> Iterator[Table]:
    projects = {
        name: gather_findings(Workspace(Path(os.environ["RETRO_CORPORA"], name, "project")), store, Policy())
        for name, store in corpus_stores()
        if store.count(Session)
    }
    if not projects:
        print("Skipping the findings: set RETRO_CORPORA to the real histories' folder.\n", file=sys.stderr)
        return
    yield _overview(projects)
    yield _lost_code(projects)
    yield _totals(list(projects.values()))


def _overview(projects: Mapping[str, Findings]) -> Table:
    rows = [
        [name, found.session_count, *(_figure(one, found) for one in (PUSHBACK, KEPT_CODE, COST)), _costliest(found)]
        for name, found in projects.items()
    ]
    header = ["Project", "Sessions", "Pushback", "Code kept", "Cost per prompt", "The agent's costliest habit"]
    return Table("First findings on public projects", header, rows)


def _figure(measure: Measure, found: Findings) -> str:
    if not (parts := [own for session in found.sessions if (own := measure.parts(session))]):
        return "unknown"
    count, total = map(sum, zip(*parts, strict=True))
    return f"${count / total:.2f}" if measure.is_in_dollars else f"{count / total:.0%}"


def _costliest(found: Findings) -> str:
    """Returns the first issue of the summary. A title that may quote a person or a command gives way to its kind."""
    if not (items := mistakes(found).items):
        return "None recurs"
    if (title := items[0].text).startswith(TOLD):
        return "Has to be told the same thing again"
    is_an_error = any(issue.pattern.title == title and not issue.pattern.turns for issue in found.issues)
    return "Runs into the same error again" if is_an_error or title.startswith("No longer") else title


def _lost_code(projects: Mapping[str, Findings]) -> Table:
    columns = {"Committed": "lines_committed", "Rewritten": "lines_rewritten", "On a branch": "lines_on_branch"}
    rows = [
        [name, len(found.measures.kept), *(f"{found.measures.traced(one) / written:.0%}" for one in columns.values())]
        for name, found in projects.items()
        if (written := found.measures.traced("lines_written"))
    ]
    return Table("Where the written lines went", ["Project", "Sessions judged", *columns], rows)


def _totals(projects: Sequence[Findings]) -> Table:
    sessions = [one for found in projects for one in found.sessions]
    changes = [one.comparison for found in projects for one in found.measures.model_changes]
    # A model that only costs more or less has not done better or worse work.
    clear = [
        any(one.verdict in ("better", "worse") and one.measure != COST.name for one in change.differences)
        for change in changes
    ]
    counts = {
        "Sessions": len(sessions),
        "Written rules": sum(len(found.rules.standing) for found in projects),
        "Rules with a check": sum(len(found.rules.checked) for found in projects),
        "Broken rules": sum(len(found.rules.with_verdict("broken")) for found in projects),
        "Dead references": sum(len(found.rules.dead) for found in projects),
        "Changes of model": len(changes),
        "Clear changes in the work": sum(clear),
        "Claims that checks pass": sum(one.claims or 0 for one in sessions),
        "Unbacked claims": sum(one.unbacked_claims or 0 for one in sessions),
        "Open proposals": sum(len(found.proposals.open) for found in projects),
    }
    return Table("All projects together", ["What", "Count"], [[name, f"{count:,}"] for name, count in counts.items()])
