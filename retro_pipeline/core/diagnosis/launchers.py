"""Finds the program behind launchers and wrappers, such as `timeout 60 uv run --with x pytest`."""

import re

from retro_pipeline.core.lazy_re import lazy

_UV = (
    "--with --with-requirements --with-editable --extra --group --only-group --no-group --package --project --from "
    "--directory --python -p --env-file --index --index-url -w"
)
_NPX = "-p --package -w --workspace --prefix"
_PNPM = "--filter -F -C --dir --package --workspace-concurrency --reporter"
_CONTAINER = (
    "-e --env --env-file -w --workdir -u --user -v --volume -p --publish --name --network --platform --entrypoint "
    "--mount -f --file --profile --project-name"
)
_CONDA = "-n --name -p --prefix --cwd"
# Each launcher has its options that take a value, and the number of operands that come before the command.
_LAUNCHERS: dict[str, tuple[str, int]] = {
    **dict.fromkeys("time nohup exec command builtin call winpty unbuffer chronic setsid corepack".split(), ("", 0)),
    **dict.fromkeys("caffeinate stdbuf cross-env rtk xvfb-run c8 nyc".split(), ("", 0)),
    **dict.fromkeys(["timeout", "gtimeout"], ("-k -s --signal --kill-after", 1)),
    "env": ("-u --unset -C --chdir", 0),
    "sudo": ("-u -g", 0),
    "nice": ("-n", 0),
    "arch": ("-arch", 0),
    "xargs": ("-n -P -I -L -d", 0),
    "xcrun": ("--sdk -sdk --toolchain", 0),
    "wsl": ("-d --distribution -u --user --cd", 0),
    **dict.fromkeys(["dotenv", "dotenv-cli", "dotenvx run"], ("-e -f -v -c", 0)),
    **dict.fromkeys(["rtk proxy", "rtk err", "rtk summary", "rtk test"], ("", 0)),
    **dict.fromkeys(["npx", "pnpx", "bunx", "bun x", "npm exec", "npm x"], (_NPX, 0)),
    **dict.fromkeys(["pnpm exec", "pnpm dlx"], (_PNPM, 0)),
    **dict.fromkeys(["yarn exec", "yarn dlx"], ("--cwd -p", 0)),
    **dict.fromkeys(["uv run", "uvx", "uv tool run"], (_UV, 0)),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "rye run"], ("-C --directory -P", 0)),
    "pipx run": ("--spec", 0),
    "pixi run": ("-e --environment", 0),
    "coverage run": ("--source --rcfile --data-file --include --omit", 0),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], (_CONDA, 0)),
    **dict.fromkeys(["bundle exec", "rbenv exec", "pyenv exec", "asdf exec", "mint run", "dotnet tool run"], ("", 0)),
    **dict.fromkeys(["mise exec", "mise x", "devbox run", "doppler run", "op run", "volta run"], ("", 0)),
    **dict.fromkeys(["rustup run", "direnv exec"], ("", 1)),
    **dict.fromkeys(["docker exec", "docker run", "podman exec", "podman run"], (_CONTAINER, 1)),
    **dict.fromkeys(["docker compose exec", "docker compose run"], (_CONTAINER, 1)),
    **dict.fromkeys(["docker-compose exec", "docker-compose run"], (_CONTAINER, 1)),
}
_BEGINNINGS = frozenset(" ".join(name.split()[:count]) for name in _LAUNCHERS for count in (1, 2, 3))
_BEFORE_SUBCOMMAND = frozenset(f"{_PNPM} {_NPX} --cwd --project --directory -f --file --profile --env-file".split())
# After these, everything up to the word is the launcher's own.
_ENDED_BY = {"mise": ("--",), "nix": ("-c", "--command")}
_MOST_LAUNCHERS = 12
_PYTHON = lazy(r"python[\d.]*|pypy[\d.]*|py")
_ASSIGNMENT = lazy(r"[A-Za-z_]\w*\+?=|\$env:\w+=", re.IGNORECASE)
_WINDOWS_ENDING = lazy(r"\.(?:exe|cmd|bat)$", re.IGNORECASE)
_POSIX_SHELLS = frozenset("bash sh zsh dash ksh fish".split())


def program_name(word: str) -> str:
    """Returns a program's name without its folder, its version and Windows's ending."""
    if word.startswith(("$(which ", "$(command -v ")):
        word = word.rpartition(" ")[2].removesuffix(")")
    name = word.rpartition("/")[2].rpartition("\\")[2]
    if "." in name and _WINDOWS_ENDING.search(name):
        name = name[:-4].lower()
    return name.partition("@")[0] or name


def is_assignment(word: str) -> bool:
    return "=" in word and _ASSIGNMENT.match(word) is not None


def is_python(program: str) -> bool:
    return program.startswith("py") and _PYTHON.fullmatch(program) is not None


def start_of_command(words: list[str]) -> int:
    """Returns the index of the word that names the program which does the work."""
    start = 0
    for _ in range(_MOST_LAUNCHERS):
        while start < len(words) - 1 and is_assignment(words[start]):
            start += 1
        after = _after_launcher(words, start)
        if not start < after < len(words):
            break
        start = after
    return start


def inner_script(program: str, words: list[str], stdin: str) -> str | None:
    """Returns the commands that a shell is started to run, as in `bash -lc "..."` and `cmd /c ...`."""
    if program in _POSIX_SHELLS:
        for index, word in enumerate(words[:-1]):
            if word.startswith("-") and word[1:].isalpha() and "c" in word:
                return words[index + 1]
        return stdin if stdin and all(word.startswith("-") for word in words[1:]) else None
    if program.lower() in ("cmd", "powershell", "pwsh"):
        for index, word in enumerate(words[:-1]):
            if word.lower() in ("/c", "//c", "-c", "-command"):
                rest = words[index + 1 :]
                return rest[0] if len(rest) == 1 else " ".join(f'"{one}"' if " " in one else one for one in rest)
    return None


def _after_launcher(words: list[str], start: int) -> int:
    name, index = program_name(words[start]), start + 1
    if is_python(name):
        index = _after_options(words, index, {"-X", "-W"}, until="-m")
        return index + 1 if words[index : index + 1] == ["-m"] else start
    is_ended = name in _ENDED_BY and words[index : index + 1] in (["exec"], ["x"], ["develop"], ["shell"])
    if is_ended and (end := next((at for at in range(index, len(words)) if words[at] in _ENDED_BY[name]), None)):
        return end + 1
    if name not in _BEGINNINGS or (name == "command" and words[index : index + 1] in (["-v"], ["-V"])):
        return start
    while True:
        # pnpm's `-w` takes no value, unlike npm's.
        following = _after_options(words, index, _BEFORE_SUBCOMMAND - {"-w"} if name == "pnpm" else _BEFORE_SUBCOMMAND)
        if following >= len(words) or f"{name} {words[following]}" not in _BEGINNINGS:
            break
        name, index = f"{name} {words[following]}", following + 1
    if name not in _LAUNCHERS:
        return start
    with_value, operands = _LAUNCHERS[name]
    index = _after_options(words, index, set(with_value.split())) + operands
    return index + (words[index : index + 1] == ["--"])


def _after_options(words: list[str], index: int, with_value: set[str] | frozenset[str], until: str = "") -> int:
    while index < len(words) and words[index].startswith("-") and words[index] != until:
        index += 2 if words[index] in with_value else 1
    return index


def detaches(launcher: list[str]) -> bool:
    """Tells whether the launcher leaves the command running and returns at once."""
    names = {program_name(word) for word in launcher}
    is_container = not names.isdisjoint(("docker", "podman", "docker-compose"))
    is_asked = any(word in ("--detach", "-d", "-dt", "-td", "-dit", "-itd") for word in launcher)
    return (is_container and is_asked) or ("setsid" in names and not names.isdisjoint(("-f", "--fork")))
