"""What is past a limit is refused with its cause, and costs nothing else."""

import os

import pytest

from retro_pipeline.core import limits
from retro_pipeline.core.errors import RetroError
from retro_pipeline_tests.helpers.project import up_to

FIRST_STEPS = up_to("sessions")
DEEP = "[" * 5000 + "]" * 5000


def problems(project):
    project.run(FIRST_STEPS)
    return [problem for problem in project.column("sources", "problem") if problem]


def test_a_line_over_the_limit_is_reported_and_those_around_it_are_read(project):
    path = project.save(project.transcript(0).call("Read", "a.py").call("Read", "b.py"))
    lines = path.read_bytes().splitlines(keepends=True)
    with path.open("wb") as file:
        file.writelines(lines[:3])
        file.seek(limits.LINE.size, os.SEEK_CUR)  # a hole, which takes no room
        file.writelines([b"\n", *lines[3:]])
    (problem,) = problems(project)
    assert "1 line is over the limit of 128 MB for a line (line 4" in problem
    assert project.column("sessions", "tool_calls") == [2]


def test_a_long_line_within_the_limit_is_read(project):
    project.save(project.transcript(0).call("Read", "a.png", "x" * (3 * limits.MB)))
    assert (problems(project), project.column("sessions", "tool_calls")) == ([], [1])


def test_files_over_their_limits_are_refused(project):
    project.retrospect(0)
    files = {
        project.save(project.transcript(1)): limits.TRANSCRIPT,
        project.retrospect(2): limits.COLLECTION,
        project.put(".learnings/ERRORS.md", ""): limits.DOCUMENT,
    }
    for path, limit in files.items():
        os.truncate(path, limit.size + 1)
    assert {problem.partition(" is over ")[2] for problem in problems(project)} == set(map(str, files.values()))
    assert project.column("sessions", "session_id") == ["s000"]


def test_deep_nesting_is_refused_in_a_document_and_in_a_line(project):
    project.write("deep.json", f'{{"outcome": "success", "notes": {DEEP}}}')
    with project.save(project.transcript(1)).open("a") as file:
        file.write(f'{{"type": "user", "message": {DEEP}}}\n')
    assert [limits.TOO_DEEP in problem for problem in problems(project)] == [True, True]
    assert project.column("sessions", "session_id") == ["s001"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"intent: {DEEP}", "nested too deeply"),
        ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)), "aliases expand"),
        ("#" * (limits.MB + 1), "limit of 1 MB"),
    ],
    ids=["deep", "aliases", "large"],
)
def test_a_policy_past_a_limit_is_refused(text, cause, project):
    project.set_policy(text)
    with pytest.raises(RetroError, match=cause):
        project.run(up_to("ingested_sources"))


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(limits.Refused, match="a pipe"):
        limits.open_input(tmp_path / "pipe", limits.DOCUMENT)
