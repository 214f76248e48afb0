"""Takes the manual's examples, so that tests run them as they are printed."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from textwrap import dedent

from retro_pipeline_tests.helpers.project import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]


def examples(path, language):
    return [dedent(one) for one in re.findall(rf"```{language}\n(.*?) *```", path.read_text("utf-8"), re.DOTALL)]


def example(page, language):
    return examples(DOCS / page, language)[0]


def shell_lines(path):
    return [line for block in examples(path, "sh") for line in block.splitlines()]


def typed(script, answer=None, **options):
    """Runs a script in bash, and gives its exit code and output. An answer is typed into a terminal."""
    command = ["bash", "-ec", script]
    if answer is None:
        done = subprocess.run(command, input="", capture_output=True, encoding="utf-8", **options)
        return done.returncode, done.stdout + done.stderr
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options) as process:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        output = b""
        with suppress(OSError):  # Linux's way of saying that the other side has closed
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return process.returncode, output.decode()
