import pandas as pd
import pytest

from retro_pipeline import load
from retro_pipeline.core.errors import RetroError
from retro_pipeline.reports.export import EXPORTS, column_names
from retro_pipeline_tests.compatibility.releases import RELEASES
from retro_pipeline_tests.helpers.project import hour


def test_every_exported_table_loads_with_its_rows_and_columns(project):
    RELEASES[0].restore(project)
    for table in EXPORTS:
        frame = load(table, project=project.root)
        assert (list(frame.columns), len(frame)) == (column_names(table), len(project.rows(table))), table
    assert load("sources")["source_id"].tolist() == project.column("sources", "source_id")
    assert load("learnings")["session_id"].isna().sum() == 1  # the entry of .learnings


def test_columns_have_real_dtypes_also_where_values_or_rows_are_missing(project, monkeypatch):
    project.retrospect(0, learnings_applied=["l1"])
    project.save(project.transcript(1).call("Read", "a.py"))
    project.run()
    monkeypatch.setenv("HOME", str(project.root.parent))
    sessions = load("sessions", project="~/shop")
    assert {
        name: str(sessions[name].dtype)
        for name in ("session_id", "timestamp", "outcome", "tool_calls", "traced_success", "active_minutes")
    } == {
        "session_id": "string",
        "timestamp": "datetime64[us, UTC]",
        "outcome": "category",
        "tool_calls": "Int64",
        "traced_success": "boolean",
        "active_minutes": "float64",
    }
    assert sessions["timestamp"].tolist() == [hour(0), hour(1)]
    assert (sessions["tool_calls"].tolist(), sessions["learnings_applied"].tolist()) == ([pd.NA, 1], [["l1"], None])
    batches, empty = load("batches"), load("patterns")
    assert (batches["timestamp"][0], batches["trend"][0]["verdict"]) == (hour(1), "insufficient_data")
    assert (len(empty), str(empty["first_seen"].dtype), str(empty["cost"].dtype)) == (
        0,
        "datetime64[us, UTC]",
        "float64",
    )


def test_mistakes_are_named_and_create_nothing(project):
    with pytest.raises(RetroError, match="Did you mean sessions"):
        load("session")
    with pytest.raises(RetroError, match="Run `retro run` first"):
        load("sessions")
    with pytest.raises(RetroError, match="retro run --all-projects"):
        load("sessions", all_projects=True)
    assert not project.workspace.state.exists()
