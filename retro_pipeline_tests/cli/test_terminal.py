"""The summary's size, the help and the shell's completion."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from rich.cells import cell_len

from retro_pipeline.cli.app import SECTIONS, app
from retro_pipeline.cli.summarising import summarise
from retro_pipeline.core.printed_commands import Commands

ROOT = typer.main.get_command(app)
COMMANDS = {(name,): one for name, one in ROOT.commands.items()}
COMMANDS |= {("team", name): one for name, one in ROOT.commands["team"].commands.items()}
TROUBLES = (
    "The browser tests could not start because port 8000 was still in use by the [red]server[/red] from before",
    "データベースのマイグレーションを適用し忘れたため、存在しない列を参照してテストが失敗しました。原因の調査に時間がかかった",
    "The payment sandbox refused the request because the currency code was written in lower case",
    "The [bold]Docker[/bold] image was too large, since the build context held every node_modules folder",
    "A circular import between the cart and the pricing module crashed the worker as soon as it started",
    "The translation file had a trailing comma, so the German storefront showed raw keys in place of labels",
)


@pytest.mark.slow
def test_the_summary_fits_the_screen_and_keeps_what_matters(project, monkeypatch, capsys):
    for number in range(45):
        failures = [{"description": text, "prevention": f"Look out for this: {text}"} for text in TROUBLES]
        has_worsened = number >= 40
        project.retrospect(
            3 * number, failures=failures * has_worsened, outcome="failure" if number > 25 else "success"
        )
    findings = project.run()
    assert len(findings.alerts) > 5 and findings.proposals.open
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for columns, rows in ((80, 24), (60, 24), (120, 30), (200, 70)):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("LINES", str(rows))
        summarise(findings).print(45, as_json=False, commands=Commands())
        text = re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)
        assert sum(-(-cell_len(line) // columns) or 1 for line in text.splitlines()) <= rows - 2
        for part in ("No, it got worse.", "The costliest first.", "(retro audit alert-", "`retro review`"):
            assert part in " ".join(text.split())
        assert f"of {len(findings.alerts)}; the dashboard has all" in text
        assert str(project.workspace.dashboard) in text and " \n" not in text
    assert sum(one in " ".join(text.split()) for one in TROUBLES) >= 4 and re.search(r"\[/(red|bold)]", text)


@pytest.mark.parametrize("names", [(), *COMMANDS], ids=" ".join)
def test_every_help_has_an_example_that_the_command_accepts(names):
    examples = re.findall(r"Example: retro (.*)", COMMANDS.get(names, ROOT).help)
    assert examples
    for example in examples:
        words = shlex.split(example.partition(" > ")[0])
        assert tuple(words[: len(names)]) == names
        called = tuple(words[: 2 if words[0] == "team" else 1])
        COMMANDS[called].make_context(called[-1], words[len(called) :])  # raises on what it does not take


def test_the_help_lists_every_command():
    assert sorted(name for names in SECTIONS.values() for name in names) == sorted(ROOT.commands)


@pytest.mark.slow
def test_bash_completes_commands_options_tables_and_proposals(project):
    def offered(*lines):
        script = 'eval "$(retro --show-completion)"; for line; do read -ra COMP_WORDS <<<"$line";'
        script += ' COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _retro_completion retro; echo "${COMPREPLY[*]}"; done'
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-c", script, "bash", *lines], env=os.environ | path, capture_output=True)
        assert done.stderr == b""
        return done.stdout.decode().splitlines()

    assert offered("retro ap", "retro report --si", "retro export patt", "retro approve I") == [
        *("approve", "--since", "pattern_merges patterns", "")
    ]
    assert not project.workspace.state.exists()
    project.miss_migration(range(10))
    project.run()
    assert offered("retro approve I", "retro undo I") == ["IMP-001", ""]
