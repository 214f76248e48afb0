import random
from datetime import timedelta

import pytest

from retro_pipeline.analysis.pattern_history import Clock, Occasion, StateJudge
from retro_pipeline_tests.helpers.project import hour


def sessions(count, hours_apart=8, first=1, person="ann", agent="codex", calls=50):
    """The first session's time depends only on its position."""
    times = (hour(8 * first) + timedelta(hours=hours_apart * at) for at in range(count))
    return [Occasion(first + at, time, person, agent, "shop", agent, False, calls, 3) for at, time in enumerate(times)]


def course(history, met, end=None):
    end = end or history[-1].position
    return Clock(history).course("evidence", [at for at in met if at <= end], end, threshold=3)


def states(history, met):
    clock = Clock(history)
    ends = (one.position for one in history)
    return [clock.course("evidence", [at for at in met if at <= end], end, 3).state() for end in ends]


COMMON = list(range(1, 41, 2))


@pytest.mark.parametrize(
    ("met", "end", "state"),
    [
        ([1, 2], 90, "new"),
        ([1, 5, 9], 12, "new"),
        ([1, 5, 9], 25, "ongoing"),
        ([1, 2, 3], 30, "resolved"),
        ([1, 30, 60], 120, "ongoing"),  # so rare that sixty quiet sessions say nothing
        ([1, 100, 200], 500, "resolved"),
        (COMMON, 80, "resolved"),
        ([*COMMON, 90], 91, "ongoing"),  # a stray
        ([*COMMON, 90, 92, 93], 94, "regressed"),
        ([*COMMON, 90, 96, 102], 103, "ongoing"),  # at a third of its old rate
        ([*COMMON, *range(90, 140, 2)], 140, "ongoing"),  # no longer news
        ([*COMMON, 90, 92, 93], 190, "resolved"),
    ],
)
def test_states(met, end, state):
    assert course(sessions(end), met).state() == state


@pytest.mark.parametrize(
    ("quiet", "state"),
    [
        ({}, "resolved"),
        ({"hours_apart": 0.2}, "ongoing"),
        ({"calls": 2}, "ongoing"),
        ({"person": "bob"}, "ongoing"),
        ({"agent": "claude-code"}, "ongoing"),
    ],
)
def test_a_quiet_counts_only_if_it_lasts_and_could_have_shown_the_pattern(quiet, state):
    assert course(sessions(40) + sessions(60, first=41, **quiet), COMMON).state() == state


def test_a_busy_day_after_a_holiday_resolves_nothing():
    later = [one._replace(timestamp=one.timestamp + timedelta(days=30)) for one in sessions(80, 0.1, first=41)]
    assert course(sessions(40) + later, COMMON).state() == "ongoing"


def team(seed, fixed=range(0)):
    """Sessions come in bursts and differ in size, and the pattern's rate differs by person and by day."""
    draw, history, met = random.Random(seed), [], []
    share = draw.choice((0.1, 0.3, 1))
    for day in range(40):
        person, proneness = draw.choice((("ann", 0.015), ("ann", 0.015), ("bob", 0.003)))
        hazard = proneness * (1 if fixed else share) * draw.gammavariate(2, 0.5)
        for _ in range(draw.choice((1, 2, 3, 12))):
            calls, position = 1 + int(draw.lognormvariate(3.5, 1)), len(history) + 1
            history.append(Occasion(position, hour(24 * day), person, "codex", "shop", "codex", False, calls, 3))
            if draw.random() > (1 - hazard) ** calls and day not in fixed:
                met.append(position)
    return history, met


def test_a_pattern_that_never_changes_is_seldom_called_resolved_or_regressed():
    wrong = [bool({"resolved", "regressed"} & set(states(*team(seed)))) for seed in range(100)]
    assert sum(wrong) <= 5


def test_a_planted_fix_and_a_planted_return_are_found():
    fixes = [course(*team(seed, fixed=range(15, 40))).state() == "resolved" for seed in range(30)]
    returns = ["regressed" in states(*team(seed, fixed=range(12, 30))) for seed in range(30)]
    assert sum(fixes) >= 24 and sum(returns) >= 18


def test_a_steady_pattern_has_not_surged():
    assert not course(sessions(100), range(1, 101, 3)).has_surged()
    assert course(sessions(100), [*range(1, 80, 15), *range(85, 101)]).has_surged()


def test_the_latest_sessions_give_the_state_that_all_give_and_mostly_suffice():
    chance, end, starts = random.Random(5), 4000, []
    history = [one._replace(tool_calls=chance.choice([0, 5, 80])) for one in sessions(end)]
    whole, seen = Clock(history), set()

    def occasions_from(first):
        starts.append(first)
        return history[max(0, first - 1) :]

    for _ in range(60):
        spells = [(chance.choice([chance.randint(1, 1500), chance.randint(3700, 3990)]), chance.randint(1, 9))]
        spells += [(chance.randint(3900, 3995), chance.randint(1, 9))] * chance.randint(0, 1)
        met = sorted({at for first, gap in spells for at in range(first, min(first + 9 * gap, end), gap)})
        seen.add(state := StateJudge(occasions_from, end, 3).state("evidence", met))
        assert state == whole.course("evidence", met, end, 3).state()
    assert {"ongoing", "resolved", "regressed"} <= seen and 0 < starts.count(0) < 45
