"""Drafts of skills, from commands that successful sessions keep running in the same order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from retro_pipeline.core.diagnosis.checks import checks_in
from retro_pipeline.core.diagnosis.formatters import rewrites_for_style
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.text import counted, listed
from retro_pipeline.proposals.drafting.drafts import Draft, add_skill, draft_proposal
from retro_pipeline.proposals.scoring import scores_of
from retro_pipeline.records.events import Turn
from retro_pipeline.records.history import Session
from retro_pipeline.store.store import Store

_FEWEST_STEPS, _MOST_STEPS, _FEWEST_SESSIONS, _MOST_DRAFTS, _LATEST = 3, 8, 3, 3, 20
_EVERYDAY = re.compile(r"(?:git|gh|mkdir|rm|cp|mv|touch|chmod|retro)\b")
# A longer procedure is the better skill if nearly as many sessions follow it.
_NEARLY_AS_MANY = 0.75

Steps = tuple[str, ...]


@lru_cache(maxsize=5000)
def _name(command: str) -> str:
    return next((step.name for step in invocations(command)), command)


def skill_drafts(store: Store, sessions: Sequence[Session]) -> Iterator[Draft]:
    followed: dict[Steps, dict[str, Steps]] = defaultdict(dict)
    for session in (one for one in sessions if one.succeeded and one.procedure):
        commands = session.procedure or []
        names = [_name(one) for one in commands]
        for start in range(len(names)):
            for end in range(start + _FEWEST_STEPS, min(start + _MOST_STEPS, len(names)) + 1):
                # A step that comes twice is a retry.
                if len({*names[start:end]}) == end - start:
                    followed[tuple(names[start:end])][session.session_id] = tuple(commands[start:end])
    common = [steps for steps, own in followed.items() if len(own) >= _FEWEST_SESSIONS]
    common.sort(key=lambda steps: (_is_everyday(steps), -len(followed[steps]), steps))
    for _ in range(_MOST_DRAFTS):
        if not common:
            return
        longer = (one for one in common if {*common[0]} <= {*one})
        best = max((one for one in longer if len(followed[one]) >= _NEARLY_AS_MANY * len(followed[common[0]])), key=len)
        yield _draft(store, best, followed[best], [one for one in sessions if one.tool_calls is not None])
        common = [one for one in common if len({*one} & {*best}) < 2]


def _is_everyday(steps: Steps) -> bool:
    return sum(not _is_routine(step) for step in steps) < 2


@lru_cache(maxsize=5000)
def _is_routine(command: str) -> bool:
    """Tells whether the command is too routine for a skill.

    Any agent formats, checks and commits by itself, and the order of those is a matter for a rule.
    """
    is_formatting = any(map(rewrites_for_style, invocations(command)))
    return bool(_EVERYDAY.match(command) or is_formatting or checks_in(command))


def _slash_command_behind(store: Store, sessions: Sequence[Session]) -> str | None:
    latest = [one.session_id for one in sessions[-_LATEST:]]
    prompts = store.values(Turn, "session_id text", session_id=latest, kind="prompt")
    called = Counter(name for _, name in {(id_, text.split()[0]) for id_, text in prompts if text.startswith("/")})
    return next((name for name, count in called.most_common(1) if 2 * count > len(latest)), None)


def _draft(store: Store, steps: Steps, typed: dict[str, Steps], sessions: Sequence[Session]) -> Draft:
    affected = [one for one in sessions if one.session_id in typed]
    telling = [step for step in steps if not _is_routine(step)] or steps
    name = re.sub(r"[^a-z0-9]+", "-", " ".join(step.lower().split()[-1] for step in telling))[:60].strip("-")
    lines = []
    for number, step in enumerate(steps):
        command, count = Counter(own[number] for own in typed.values()).most_common(1)[0]
        is_fixed = 2 * count > len(typed) and not (command == step and _EVERYDAY.match(step))
        lines.append(
            f"{number + 1}. Run `{command}`."
            if is_fixed
            else f"{number + 1}. Run `{step}`, with the arguments that fit."
        )
    summary = f"Run {listed([f'`{step}`' for step in steps])}"
    text = "\n".join(lines)
    body = f"Go through these in order. If one fails, fix the cause and begin again at the first.\n\n{text}"
    proposal = draft_proposal(
        "skill",
        f"skill {' | '.join(steps)}",
        title=f"Add a skill /{name}",
        category="new_skill",
        problem=f"{counted(len(affected), 'successful session')} of {len(sessions):,} ran {summary[4:]} in this order.",
        proposed_change=f"Create the skill /{name}, which runs only when you call it.",
        expected_impact=f"One command takes the place of {len(steps)}, and none is forgotten.",
        text=text,
        edits=[add_skill(name, f"{summary}, in this order.", body)],
        subject_ids=[f"steps {' | '.join(sorted(steps))}"],
        sessions=affected,
        scores=scores_of(affected, sessions, "one file"),
    )
    flaw = "It is superficial: these are everyday commands." if _is_everyday(steps) else None
    if not flaw and (known := _slash_command_behind(store, affected)):
        flaw = f"It is already known: most of these sessions called {known}."
    return Draft(proposal, "SKL", advice=summary, is_new_advice=False, flaw=flaw)
