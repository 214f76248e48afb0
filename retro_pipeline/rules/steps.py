"""The steps that read the written instructions and their history."""

import logging
from collections.abc import Iterator, Sequence

from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES, HeadStart, step
from retro_pipeline.history.loading import history_end
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.records.rules import RuleHistory, WrittenRule
from retro_pipeline.rules.history import READING_VERSION, begin_reading_commits, stored_part, updated_history
from retro_pipeline.rules.lineage import Lineage, text_times
from retro_pipeline.rules.loading import InstructionFile, is_given_at_start, loaded_files
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.uncommitted import History

log = logging.getLogger(__name__)


@step(
    version=READING_VERSION,
    inputs=(RULE_FILES,),
    reads=(Session,),
    writes=(Instruction, RuleHistory),
    head_start=HeadStart(Source, begin_reading_commits),
)
def instructions(run: Run, checkpoint: Checkpoint) -> int:
    """One row per sentence in the project's CLAUDE.md, AGENTS.md, their imports and .claude/rules, with the time from
    which sessions had it."""
    store, files = run.store, loaded_files(run.workspace)
    known_times = dict(store.values(Instruction, "text in_force_after"))
    if not (update := updated_history(run, files, known_times, checkpoint.is_first)):
        return 0
    stored = {one.instruction_id: one for one in store.select(Instruction)}
    given = [one for one in files if is_given_at_start(one)]
    found = {one.instruction_id: one for one in _sentences(given, update.problems)}
    times = text_times(update.history.lineages)
    ends = {at: history_end(run.store, at) for at in {*times.values()} if at}
    for one in found.values():
        old, written = stored.get(one.instruction_id), times.get(one.text)
        one.in_force_after = old.in_force_after if old else ends[written] if written else None
    found |= {key: one for key, one in stored.items() if one.path in update.problems}
    for path, problem in update.problems.items():
        log.warning("%s cannot be read, so its rules are as they were: %s", run.workspace.root / path, problem)
    with store.transaction():
        store.save(update.rows)
        if found != stored:
            store.delete(Instruction)
            store.insert(list(found.values()))
    run.embed_ahead(one.text for one in found.values())
    return len(given) if found != stored else 0


def _sentences(files: Sequence[InstructionFile], problems: dict[str, str]) -> Iterator[Instruction]:
    """Notes in `problems` why a file is refused, with the line as the whole file numbers it."""
    for file in files:
        try:
            for one in parse_instructions(file.text, file.path):
                one.is_scoped |= bool(file.applies_to)
                yield one
        except ValueError as error:
            problems[file.path] = str(error)


@step(version=1, reads=(Instruction, RuleHistory), writes=(WrittenRule,), runs_on_demand=True)
def written_rules(run: Run, checkpoint: Checkpoint) -> int:
    """One row per statement that the agents are given, and per rule that they once were, with its wordings and the
    times between which it stood, from git."""
    if checkpoint.is_current:
        return 0
    store = run.store
    lineages = stored_part(store, History).lineages.values() if run.workspace.is_a_project else ()
    ids = {(path, text): key for path, text, key in store.values(Instruction, "path text instruction_id")}
    stored = {one.rule_id: one for one in store.select(WrittenRule)}
    found = {one.rule_id: _row(one, ids.get((one.statement.path, one.statement.text))) for one in lineages}
    changed, gone = [one for key, one in found.items() if one != stored.get(key)], stored.keys() - found.keys()
    if changed or gone:
        with store.transaction():
            store.delete(WrittenRule, rule_id=gone)
            store.save(changed)
    return len(changed) + len(gone)


def _row(lineage: Lineage, instruction_id: str | None) -> WrittenRule:
    last = lineage.statement
    return WrittenRule(
        rule_id=lineage.rule_id,
        text=last.text,
        is_rule=last.is_rule,
        origin=last.origin,
        instruction_id=None if lineage.until else instruction_id,
        applies_to=list(last.applies_to),
        since=lineage.wordings[0].since,
        until=lineage.until,
        wordings=list(lineage.wordings),
        path=last.path,
        line=last.line,
    )
