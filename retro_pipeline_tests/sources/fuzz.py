"""Fuzzes our parsers, guided by coverage: `make fuzz`. Arguments go to libFuzzer, such as -max_total_time=600.

An input's first byte chooses the parser. One that crashes is saved as crash-*; name that file to run it again.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["retro_pipeline"]):
    from retro_pipeline_tests.helpers.parsers import damaged, parsers_in
    from retro_pipeline_tests.helpers.project import Project


def mutate(data, longest, seed):
    chance = random.Random(seed)
    changed = damaged(data[1:], chance) if chance.random() < 0.5 else atheris.Mutate(data[1:], longest)
    return (data[:1] + changed)[:longest]


def main(folder):
    os.environ.update({name: str(folder / name) for name in ("RETRO_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")})
    parsers = [(path, path.read_bytes(), read) for path, read in parsers_in(Project(folder / "shop")).items()]
    (corpus := folder / "corpus").mkdir()
    for number, (_, sound, _) in enumerate(parsers):
        (corpus / str(number)).write_bytes(bytes([number]) + sound)

    def read_one(data):
        path, sound, read = parsers[data[0] % len(parsers) if data else 0]
        path.write_bytes(data[1:])
        read()
        path.write_bytes(sound)

    inputs = [] if any(Path(argument).exists() for argument in sys.argv[1:]) else [str(corpus)]
    atheris.Setup([sys.argv[0], "-timeout=10", *sys.argv[1:], *inputs], read_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
