"""Asks git when the lines of a file were written."""

import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path


def commit_times(path: Path) -> dict[int, datetime]:
    """When each line was committed. Empty without git."""
    command = ["git", "-c", "core.fsmonitor=false", "blame", "--no-textconv", "-w", "-M", "--line-porcelain", "--"]
    try:
        result = subprocess.run([*command, path.name], cwd=path.parent, capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    # A `boundary` is the first commit that a clone has; in a shallow one, its date says nothing of the line.
    is_shallow = any((folder / ".git" / "shallow").exists() for folder in path.parents)
    entries = re.findall(rb"(?ms)^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$(.*?)^\t", result.stdout)
    return {
        int(line): datetime.fromtimestamp(int(seconds), UTC)
        for commit, line, seconds, rest in entries
        if commit.strip(b"0") and not (is_shallow and b"\nboundary\n" in rest)
    }
