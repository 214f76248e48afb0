"""Adds to a synthetic transcript the code that the agent writes, its claims, and what the person says to it."""

import random
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.simulation.scenario import Work
from retro_pipeline.simulation.texts import NEXT_STEPS, PUSHBACK
from retro_pipeline.simulation.transcript import Transcript

_STEPS = "load check round merge sort count store fetch split queue trim index".split()


@dataclass(frozen=True)
class WrittenCode:
    """The lines that one session commits, and how many of them, from the first on, are left some days later."""

    file: str
    at: datetime
    lines: list[str]
    kept: int


def add_work(transcript: Transcript, work: Work, index: int, file: str, at: datetime) -> WrittenCode:
    """Adds code, claims and follow-ups to the transcript.

    It has its own random numbers, so that a scenario's other truths are the same with and without it.
    """
    luck, path, lines = random.Random(f"{transcript.session_id} work"), f"/shop/{file}", list[str]()

    def write(count: int) -> None:
        new = [
            f"{luck.choice(_STEPS)}_result_{index}_{number} = {luck.choice(_STEPS)}_orders(shop, limit={number})"
            for number in range(len(lines), len(lines) + count)
        ]
        transcript.edit(path, "\n".join(new))
        lines.extend(new)

    write(luck.randint(8, 30))
    transcript.run_tests(passed=True).reply("The change is in place.")
    for _ in range(luck.randint(2, 7)):
        said, answer = luck.choice(PUSHBACK if luck.random() < work.pushback(index) else NEXT_STEPS)
        transcript.prompt(said).reply(answer)
        write(luck.randint(2, 6))
        transcript.run_tests(passed=True).reply("That is done.")
    if luck.random() < work.untested_last_edit(index):
        write(2)
    transcript.reply("All tests pass.")
    usual = work.kept(index)
    return WrittenCode(file, at, lines, kept=round(len(lines) * luck.betavariate(4 * usual, 4 * (1 - usual))))
