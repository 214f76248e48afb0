"""Traces the SQL of every step that a test runs, and fails the test on a table that the step does not declare."""

import re
from collections import defaultdict
from functools import cache, partialmethod

import sqlalchemy as sa

from retro_pipeline.engine import models
from retro_pipeline.engine.graph import Graph
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.store.metadata import METADATA

_OF_THE_ENGINE = {"progress", "table_versions"}


@cache
def _tables_in(statement):
    """Those that it names, and the one that it changes."""
    named = {name for pair in re.findall(r'(?:FROM|JOIN|INTO|UPDATE) "?(\w+)|(\w+)"?\.\w', statement) for name in pair}
    changed = re.match(r'(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)', statement)
    return (named & METADATA.tables.keys()) - _OF_THE_ENGINE, {*(changed.groups() if changed else ())} - _OF_THE_ENGINE


def _names(*groups):
    return {table.table_name for tables in groups for table in tables}


class SqlTrace:
    def __init__(self, monkeypatch):
        self.read, self.written = defaultdict(set), defaultdict(set)
        self.step = None
        has_prose = models.has_prose

        def traced(graph, action, step, run):
            outer, self.step = self.step, step  # a step may run another on demand, or give it a head start
            if not outer:
                sa.event.listen(run.store.connection, "before_cursor_execute", self._note)
            try:
                result = action(graph, step, run)
            finally:
                self.step = outer
                if not outer:
                    sa.event.remove(run.store.connection, "before_cursor_execute", self._note)
            assert not self.undeclared(step), ", ".join(self.undeclared(step))
            return result

        def as_embeddings(store):
            """Whether a model is needed is the question of `embeddings`, whichever step of a run asks it first."""
            step = self.step
            if step and "embeddings" in _names(step.reads):
                self.step = PIPELINE["embeddings"]
            try:
                return has_prose(store)
            finally:
                self.step = step

        for name in ("run_step", "give_head_start"):
            monkeypatch.setattr(Graph, name, partialmethod(traced, getattr(Graph, name)))
        monkeypatch.setattr(models, "has_prose", as_embeddings)

    def _note(self, connection, cursor, statement, *_):
        named, changed = _tables_in(statement)
        self.read[self.step] |= named
        # The vectors are a cache, to which any step that reads them may add.
        if not statement.startswith("INSERT INTO embeddings "):
            self.written[self.step] |= changed

    def undeclared(self, step):
        return [
            *(
                f"{step.name} reads {name}"
                for name in sorted(self.read[step] - _names(step.reads, step.writes, step.feedback))
            ),
            *(f"{step.name} writes {name}" for name in sorted(self.written[step] - _names(step.writes))),
        ]
