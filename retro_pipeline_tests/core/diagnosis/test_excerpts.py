"""What is kept of a long output."""

import pytest

from retro_pipeline.core.diagnosis.excerpts import telling_part
from retro_pipeline.core.diagnosis.output_lines import line_count
from retro_pipeline.core.diagnosis.verdicts import check_runs
from retro_pipeline_tests.core.diagnosis.recorded import RUNS, printed

NOISE = "".join(f"loading the fixture of basket {number} from its folder\n" for number in range(30))


def test_a_short_output_only_loses_its_colours():
    assert telling_part("\x1b[31mred\x1b[0m\r\nplain\n", 100) == "red\nplain\n"


def test_real_runs_keep_their_verdicts_between_long_noise():
    for run in (run for run in RUNS if run["output"]):
        whole, command = f"{NOISE}{run['output']}\n{NOISE}", f"{run['command']}; cat log"
        excerpt = telling_part(whole, 1500)
        assert len(excerpt) <= 1500
        assert check_runs(command, 0, excerpt) == check_runs(command, 0, whole), command


def test_an_output_that_comes_in_pieces_keeps_its_ends_its_failure_and_its_count_of_lines():
    pieces = ["start\n", NOISE * 40, printed("go test ./...", "tests_failed"), NOISE * 40, "exit=1\n", NOISE, "end"]
    excerpt = ""
    for piece in pieces:
        excerpt = telling_part(excerpt + piece, 1000)
    lines = excerpt.split("\n")
    assert (lines[0], lines[-1]) == ("start", "end")
    assert {"--- FAIL: TestDouble (0.00s)", "exit=1"} <= set(lines)
    assert line_count(lines) == "".join(pieces).count("\n") + 1


def test_many_failures_do_not_crowd_out_a_compile_error():
    failures = "".join(f"--- FAIL: TestPrice{number} (0.00s)\n" for number in range(2000))
    assert "a.go:6:9: undefined: m" in telling_part(f"{failures}a.go:6:9: undefined: m\n{failures}", 1000)


@pytest.mark.parametrize("limit", [0, 1, 30, 400])
@pytest.mark.parametrize("output", ["ab" * 500, "\n" * 500, "a\n" + "bc" * 500], ids=["one line", "empty", "two"])
def test_the_limit_always_holds(output, limit):
    assert len(telling_part(output, limit)) <= limit
