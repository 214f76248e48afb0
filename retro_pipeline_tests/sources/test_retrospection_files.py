import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro_pipeline.sources import retrospections
from retro_pipeline.sources.base import ReadContext

CLEAN = {
    "session_id": "one",
    "timestamp": "2026-01-15T10:30:00Z",
    "intent": "Fix the café menu",
    "outcome": "success",
    "learnings": [{"id": "learn-001", "category": "process", "insight": "Run the linter", "confidence": 0.85}],
    "failures": [{"mode": "missed_edge_case", "description": "Forgot empty menus", "root_cause": "No test"}],
    "learnings_applied": [],
    "time_spent_minutes": 25,
}
TEXT = json.dumps(CLEAN, indent=2, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read(content, zone=UTC):
        path = tmp_path / "name.json"
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return retrospections.read(path, ReadContext(zone))

    return read


def content_of(reading):
    assert reading.problems == []
    without_lines = {"line": True, "learnings": {"__all__": {"line"}}, "failures": {"__all__": {"line"}}}
    return [record.model_dump(exclude=without_lines) for record in reading.records]


FORMS = {
    "fence": f"```json\n{TEXT}\n```",
    "prose": f"Here is my {{short}} retrospection:\n{TEXT}\nHope that helps!",
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "windows": TEXT.replace("\n", "\r\n").encode(),
    "trailing commas": TEXT.replace("25\n", "25,\n").replace("0.85\n", "0.85,\n"),
    "comments": TEXT.replace('"success",', '"success", // all tests pass'),
    "python": repr(CLEAN),
    "array": f"[{TEXT}]",
    "wrapped": {"retrospection": CLEAN},
    "Success": CLEAN | {"outcome": "Success"},
    "succeeded": CLEAN | {"outcome": "succeeded"},
    "full-width letters": CLEAN | {"outcome": "ｓｕｃｃｅｓｓ"},
    "not a number": CLEAN | {"task_id": float("nan")},
    "percent": TEXT.replace("0.85", '"85%"'),
    "number as text": TEXT.replace("0.85", '"0.85"'),
    "minutes": CLEAN | {"time_spent_minutes": "25 minutes"},
    "mode in words": TEXT.replace("missed_edge_case", "Missed Edge Case"),
    "time without zone": CLEAN | {"timestamp": "2026-01-15 10:30"},
    "epoch": CLEAN | {"timestamp": 1768473000},
    "other names": TEXT.replace('"intent"', '"objective"')
    .replace('"learnings"', '"keyTakeaways"')
    .replace('"failures"', '"what_went_wrong"')
    .replace('"insight"', '"finding"')
    .replace('"root_cause"', '"why"'),
    "an item's text under any key": TEXT.replace('"insight"', '"gist"').replace('"description"', '"story"'),
    "harmless extras": CLEAN | {"branch": "main", "errors": 3, "issues": ["#12"], "files": ["a.py"], "notes": None},
    "camel case": TEXT.replace("session_id", "sessionId").replace("root_cause", "rootCause"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_as_the_clean_file(form, read):
    assert content_of(read(FORMS[form])) == content_of(read(TEXT))


def test_the_clean_file_with_its_lines(read):
    (record,) = read(TEXT).records
    assert (record.outcome, record.time_spent_minutes, record.learnings_applied) == ("success", 25, [])
    assert record.timestamp == datetime(2026, 1, 15, 10, 30, tzinfo=UTC)
    assert "Run the linter" in TEXT.splitlines()[record.learnings[0].line - 1]
    assert "Forgot empty menus" in TEXT.splitlines()[record.failures[0].line - 1]


def test_what_a_sparse_file_leaves_out(read):
    (record,) = read({"outcome": "FAILED", "learnings": ["A bare string"], "failures": None}).records
    assert (record.session_id, record.outcome, record.failures) == ("name", "failure", [])
    assert record.timestamp_is_file_time
    assert record.learnings_applied is None
    assert record.learnings[0].confidence is None
    assert record.learnings[0].id == read({"learnings": "A bare string"}).records[0].learnings[0].id


def test_a_time_without_a_zone_is_in_the_policys(read):
    (record,) = read(CLEAN | {"timestamp": "2026-01-15 10:30"}, ZoneInfo("Asia/Tokyo")).records
    assert record.timestamp == datetime(2026, 1, 15, 1, 30, tzinfo=UTC)


def test_a_broken_line_of_json_lines_costs_only_itself(read):
    lines = [json.dumps(CLEAN), '{"session_id": "two", "outcome": ', json.dumps(CLEAN | {"session_id": "three"})]
    reading = read("\n".join(lines))
    assert [record.session_id for record in reading.records] == ["one", "three"]
    assert len(reading.problems) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("It went well.", "no JSON object"),
        (TEXT[:100], "not valid JSON"),
        (TEXT.replace('"success"', '"great-ish"'), "line 5: outcome: 'great-ish'"),
        (CLEAN | {"timestamp": "01/02/2026"}, "ambiguous"),
        (TEXT.replace("0.85", "7"), "confidence"),
        ('{"outcome": "success", "outcome": "failure"}', "twice"),
        ({"name": "a package"}, "not a retrospection"),
        (TEXT.encode("cp1252"), "line 4: not UTF-8 text; save the file as UTF-8"),
        (b"\x89PNG\r\n\x1a\n\x00\xff\xfe\xfd\xfc", "not UTF-8"),
    ],
)
def test_what_is_broken_or_ambiguous_is_refused_with_its_cause(content, cause, read):
    reading = read(content)
    assert reading.records == []
    assert cause in reading.problem


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*CLEAN, "insight", "mode"]), inner),
    max_leaves=6,
)


@given(st.sampled_from(list(CLEAN)), JSON, st.integers(0, 2000))
def test_any_value_and_any_cut_gives_a_record_or_a_cause(key, value, cut):
    defaults = retrospections.Defaults("name", datetime(2026, 1, 1, tzinfo=UTC), UTC)
    reading = retrospections.parse(json.dumps(CLEAN | {key: value})[:cut], defaults)
    assert reading.records or reading.problems


def test_saying_that_there_was_none_is_no_failure(read):
    nones = [
        "No failures in this session",
        "None.",
        {"mode": "none", "description": "No issues encountered"},
        "特になし",
    ]
    (record,) = read({"failures": [*nones, "No errors were logged when the job died"]}).records
    assert [failure.description for failure in record.failures] == ["No errors were logged when the job died"]


def test_an_unreadable_duration_is_noted_and_the_session_kept(read):
    reading = read(CLEAN | {"time_spent_minutes": "a good while"})
    assert reading.records[0].time_spent_minutes is None
    assert "time_spent_minutes: 'a good while'" in reading.problem


def test_lists_under_several_names_are_all_read(read):
    lists = {"lessons": ["Pin the client first"], "insights": [{"Use uv here": "it is faster"}], "success": False}
    (record,) = content_of(read(lists))
    assert [one["insight"] for one in record["learnings"]] == ["Pin the client first", "Use uv here: it is faster"]
    assert record["outcome"] == "failure"


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (CLEAN | {"musings": ["The menu needs a cache"]}, "no field takes 'musings'"),
        (CLEAN | {"task": "Rename the whole menu"}, "no field takes 'task'"),
        ({"intent": "Fix it", "grade": "A"}, "no field takes 'grade'"),
        (CLEAN | {"learnings": [{"insight": "Pin it", "proof": "The build broke twice"}]}, "'learnings.proof'"),
        (CLEAN | {"learnings": [{"file": "a.py"}]}, "one of its learnings has no insight"),
        (CLEAN | {"failures": [{"description": None, "prevention": "Test it"}]}, "has no description"),
    ],
)
def test_what_no_field_takes_is_named_and_the_session_kept(content, told, read):
    reading = read(content)
    assert (len(reading.records), told in reading.problem) == (1, True)
