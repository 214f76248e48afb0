"""No input crashes a parser, or a run that goes on from what it gave."""

import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retro_pipeline.records.tables import TABLES
from retro_pipeline.store.contracts import constraint_violations
from retro_pipeline_tests.helpers.parsers import damaged, parsers_in


@pytest.mark.slow
def test_no_parser_raises_on_a_damaged_sample(project):
    parsers = parsers_in(project)
    sound = {path: path.read_bytes() for path in parsers}
    assert len(parsers) >= 20 and [path for path, read in parsers.items() if not read()] == []

    @settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
    @given(st.randoms(use_true_random=True), st.binary(max_size=30))
    def check(chance, noise):
        for path, read in parsers.items():
            for content in (damaged(sound[path], chance), noise):
                path.write_bytes(content)
                read()
            path.write_bytes(sound[path])

    check()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_run_over_damaged_files_ends_with_sound_tables(seed, project):
    chance = random.Random(seed)
    sound = {path: path.read_bytes() for path in parsers_in(project) if path != project.workspace.policy}
    for _ in range(20):
        for path, content in sound.items():
            path.write_bytes(damaged(content, chance))
        project.run()
        with project.store() as store:
            assert [broken for table in TABLES for broken in constraint_violations(store, table)] == []


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_a_time_at_the_calendars_end_is_a_damaged_line_of_a_hooks_log(time, project):
    project.put(".claude/retro/spool/a.jsonl", json.dumps({"event": "end", "session_id": "a", "at": time}))
    assert [one.reason for one in project.run().skipped] == ["1 line is damaged"]
