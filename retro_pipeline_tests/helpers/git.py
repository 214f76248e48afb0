"""The real git, without the machine's own settings."""

import os
import subprocess


def git(folder, *arguments, at=None):
    alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    dated = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), at.isoformat()) if at else {}
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    command = ["git", *author, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | alone | dated, capture_output=True, encoding="utf-8", check=True
    ).stdout


def commit_all(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Add all")


def cloned(folder, target):
    commit_all(folder)
    git(folder, "clone", "--quiet", ".", target)
    return target
