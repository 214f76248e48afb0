"""What writing a rule did, on simulated histories."""

import random

import pytest

from retro_pipeline.analysis.compliance import Conduct, effect_of, spell_starts, verdict_of
from retro_pipeline_tests.helpers.project import hour

WRITTEN = hour(0)


def sessions(rng, count, rate, first_hour, person="a"):
    """Each has a rate of its own around `rate`, as real sessions have, and up to five occasions."""
    found = []
    for number in range(count):
        own, occasions = rng.betavariate(2 * rate, 2 * (1 - rate)), rng.randint(1, 5)
        broken = sum(rng.random() < own for _ in range(occasions))
        found.append(Conduct(hour(first_hour + 6 * number), person, broken, occasions))
    return found


def effect(rng, before, since, sizes=(30, 30), rules=20):
    groups = sessions(rng, sizes[0], before, -6 * sizes[0]), sessions(rng, sizes[1], since, 1)
    return effect_of(*groups, WRITTEN, rules).verdict


def useless_rule(rng, is_an_answer_to_a_breach):
    rate, size = rng.uniform(0.05, 0.8), rng.choice([6, 15, 40])
    before = sessions(rng, size, rate, -6 * size)
    if is_an_answer_to_a_breach:
        before[-1] = before[-1]._replace(broken=before[-1].occasions)
    return effect_of(before, sessions(rng, rng.choice([6, 15, 40]), rate, 1), WRITTEN, 20).verdict


@pytest.mark.parametrize("is_an_answer_to_a_breach", [False, True])
def test_of_twenty_rules_that_change_nothing_seldom_any_is_called_a_help(is_an_answer_to_a_breach):
    histories = [
        [useless_rule(rng, is_an_answer_to_a_breach) for _ in range(20)] for rng in map(random.Random, range(100))
    ]
    assert sum("helped" in verdicts for verdicts in histories) <= 10


def test_a_rule_that_helps_is_found_among_twenty():
    assert [effect(rng, 0.7, 0.15) for rng in map(random.Random, range(50))].count("helped") >= 45


def test_a_rule_that_was_kept_before_gets_no_credit():
    kept = [Conduct(hour(number - 900), "a", 0, 3) for number in range(200)]
    slips = [one._replace(broken=int(number % 8 == 0)) for number, one in enumerate(kept)]
    since = [one._replace(at=hour(number + 1)) for number, one in enumerate(kept)]
    assert [effect_of(before, since, WRITTEN, 1).verdict for before in (kept, slips)] == ["kept_anyway"] * 2


def test_a_change_in_who_works_is_no_effect():
    rng = random.Random(1)
    before = [*sessions(rng, 60, 0.8, -900, "careless"), *sessions(rng, 10, 0.1, -400, "careful")]
    since = [*sessions(rng, 10, 0.8, 1, "careless"), *sessions(rng, 60, 0.1, 100, "careful")]
    assert effect_of(before, since, WRITTEN, 1).verdict == "no_clear_effect"


def test_too_few_sessions_give_no_effect():
    assert effect(random.Random(0), 0.9, 0.1, sizes=(4, 30)) is None


@pytest.mark.parametrize(
    ("since", "given", "verdict"),
    [
        ([], 9, "too_early"),
        ([], 10, "never_applied"),
        ([(0, 2)], 30, "too_early"),
        ([(0, 3)], 30, "followed"),
        ([(1, 21)], 30, "followed"),
        ([(1, 20)], 30, "broken"),
    ],
)
def test_verdicts(since, given, verdict):
    assert verdict_of([Conduct(WRITTEN, None, *one) for one in since], given) == verdict


def test_a_spell_of_breaches_starts_once_and_again_only_after_a_calm():
    spell = [True, False, True, True, True]
    assert spell_starts([*spell, *[False] * 12, *spell, *[False] * 40, *spell], 3) == [3, 65]
