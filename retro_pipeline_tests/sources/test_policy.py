"""Reading the policy file. What each key does is tested with its feature."""

import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.policy_file import read_policy


@pytest.fixture
def read(project):
    def read(text):
        project.set_policy(text)
        return read_policy(project.workspace)

    return read


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "thresholds:\n"])
def test_an_empty_policy_is_the_default(text, read):
    assert read(text).policy == Policy()


@pytest.mark.parametrize(
    "text",
    [
        "thresholds:\n  alert_on_drift_score: 0.4\n",
        "\ufeffthresholds:\r\n\talert_on_drift_score: 40%\r\n",
        "thresholds:\n  alert_on_recurring_issues: 3\n\talert_on_drift_score: 0.4\n",
        "thresholds.alert_on_drift_score: '0,4'\n",
        "```yaml\nthresholds: {alertOnDriftScore: .4}\n```\n",
    ],
)
def test_ways_to_write_one_value(text, read):
    found = read(text)
    assert (found.policy.thresholds.alert_on_drift_score, found.warnings) == (0.4, [])


def test_an_unquoted_version_keeps_its_digits(read):
    assert read("version: 1.10").policy.version == "1.10"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\nthresholds:\n  alert_on_drift_score: 30\n", "line 3: thresholds.alert_on_drift_score: '30'"),
        ("automation:\n  meta_retrospect_every_n_sessions: 0\n", "line 2: automation.meta_retrospect_every_n"),
        ("review:\n  frequency: hourly\n", "line 2: review.frequency"),
        ("timezone: Mars/Olympus\n", "line 1: timezone"),
        ("version: 1\nversion: 2\n", "line 2: version is already set on line 1"),
        ("intent: [unclosed\n", "not valid YAML"),
    ],
)
def test_a_bad_value_names_its_line(text, message, read):
    with pytest.raises(RetroError, match=message):
        read(text)


def test_an_unknown_key_suggests_the_nearest(read):
    (warning,) = read("thresholds:\n  alert_on_drift: 0.5\n").warnings
    assert "line 2" in warning
    assert "did you mean thresholds.alert_on_drift_score?" in warning


def test_old_batches_keep_their_policy_and_the_latest_takes_the_new(project):
    for number in range(11):
        project.retrospect(number)
    project.run()
    project.set_policy("version: 2")
    project.run()
    assert project.column("batches", "policy_version") == ["1.0", "2", "2"]
    assert sorted(project.column("policies", "version")) == ["1.0", "2"]
