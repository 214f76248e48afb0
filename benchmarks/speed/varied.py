"""Synthetic retrospections whose texts rarely repeat, so that no cache of texts makes a large history cheap."""

import json
import random
from datetime import timedelta
from pathlib import Path

from benchmarks.quality.common import START, Record
from retro_pipeline.core.workspace import RETROSPECTIONS
from retro_pipeline.simulation.texts import STALE_SCHEMA_PREVENTION, STALE_SCHEMA_WORDINGS

_WORDS = {
    "area": "cart search login email stock invoice image payment shipping review coupon tax refund profile wishlist "
    "catalog report audit billing warehouse supplier ticket survey banner newsletter currency address session "
    "calendar forum gallery ledger rating subscription voucher auction booking delivery membership return",
    "part": "parser cache queue client worker schema template router index exporter importer validator scheduler "
    "handler migration fixture logger serializer adapter form widget script gateway mapper monitor",
    "thing": "timeout header token cursor locale encoding offset checksum lock counter path flag quota version "
    "timestamp payload filter prefix limit default secret-store column mask weight label",
    "verb": "Fix Add Refactor Document Test Simplify Remove Rename Review Profile Split Harden",
    "act": "reset validate flush reload sort escape copy log refresh trim compress sign",
    "event": "retry deploy restart import rollback upgrade commit export shutdown merge backup release",
    "fault": "dropped duplicated truncated ignored overwrote leaked misread reordered doubled hid",
}
_CHOICES = {name: words.split() for name, words in _WORDS.items()}
_GOALS = ("{verb} the {thing} of the {area} {part}", "{verb} {area} {part} {event}s", "{verb} the {area} {thing}")
_LEARNINGS = (
    "The {area} {part} must {act} its {thing} before every {event}",
    "After each {event}, {act} the {thing} in the {area} {part}",
    "A {area} {event} works only if we {act} the {part}'s {thing} first",
    "Let the {part} {act} the {area} {thing} during {event}s",
)
_FAILURES = ("The {area} {part} {fault} its {thing} on {event}", "One {event} {fault} the {thing} of the {area} {part}")
_MINUTES_APART = 20


def retrospection(number: int) -> Record:
    chance = random.Random(number)
    subject = {name: chance.choice(_CHOICES[name]) for name in ("area", "part")}

    def text(forms: tuple[str, ...]) -> str:
        return chance.choice(forms).format(**{name: chance.choice(own) for name, own in _CHOICES.items()} | subject)

    failures = [{"description": text(_FAILURES), "prevention": text(_LEARNINGS)}] if chance.random() < 0.25 else []
    if chance.random() < 0.02:
        failures.append({"description": chance.choice(STALE_SCHEMA_WORDINGS), "prevention": STALE_SCHEMA_PREVENTION})
    return {
        "session_id": f"session-{number:06d}",
        "timestamp": (START + timedelta(minutes=_MINUTES_APART * (number - 100_100))).isoformat(),
        "intent": text(_GOALS),
        "outcome": "success" if chance.random() < 0.75 else chance.choice(["partial", "failure"]),
        "learnings": [
            {"id": f"learning-{number}", "insight": text(_LEARNINGS), "confidence": chance.choice([0.6, 0.7, 0.8, 0.9])}
        ],
        "failures": failures,
        "learnings_applied": [f"learning-{number - chance.randint(1, 50)}"] if chance.random() < 0.3 else [],
    }


def write_retrospections(project: Path, numbers: range) -> None:
    """One file a session, as people have them."""
    (project / RETROSPECTIONS).mkdir(parents=True, exist_ok=True)
    for record in map(retrospection, numbers):
        (project / RETROSPECTIONS / f"{record['session_id']}.json").write_text(json.dumps(record, indent=2))
