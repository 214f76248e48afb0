"""Puts a comparison of two groups into words."""

from retro_pipeline.core.text import listed, upper_first
from retro_pipeline.metrics.trend_wording import describe_gap, figure_of
from retro_pipeline.records.comparisons import Comparison, Difference, Imbalance
from retro_pipeline.records.measures import COST, FRICTION, MEASURES, SUCCESS
from retro_pipeline.sources.agents.registry import ADAPTERS

NO_TRIAL = "This is no trial: the groups had different tasks."
ABOUT_PEOPLE = "Pushback says as much about a person's style as about the agent, so this ranks no one."
OLD_AND_NEW = "old {baseline}, new {group}"
_IMBALANCES: dict[Imbalance, str] = {
    "person": "who worked",
    "project": "their projects",
    "agent": "the agent",
    "time": "when they took place",
    "size": "the size of their sessions",
}
_FEW_CASES = 3


def agent_name(agent: str) -> str:
    return ADAPTERS[agent].title if agent in ADAPTERS else agent


def direction(found: Difference) -> str:
    """Returns the verdict without a judgement of which is better, such as `perhaps lower`."""
    if found.verdict in ("no clear difference", "too few sessions"):
        return found.verdict
    return "perhaps " * found.verdict.startswith("perhaps") + ("higher" if (found.gap or 0) > 0 else "lower")


def describe_interval(found: Difference) -> str:
    if found.gap is None or found.low is None or found.high is None:
        return "unknown"
    return describe_gap(MEASURES[found.measure], found.gap, found.low, found.high)


def overall_verdict(comparison: Comparison) -> str:
    """Judges the second group by its work. Its cost is reported separately, since better work may be worth more."""
    verdicts = {one.verdict for one in comparison.differences if one.measure != COST.name} - {"too few sessions"}
    clear = verdicts & {"better", "worse"}
    if not verdicts:
        return "too few sessions to tell"
    return "better in some ways and worse in others" if len(clear) > 1 else next(iter(clear), "no clear difference")


def summarise(comparison: Comparison, figures: str = OLD_AND_NEW) -> str:
    """Names the measures that differ, and then the main ones that do not. `figures` is the form of each pair."""
    tested = [one for one in comparison.differences if one.gap is not None]
    differing = [one for one in tested if one.verdict != "no clear difference"]
    differing.sort(key=lambda one: one.verdict.startswith("perhaps"))
    alike = [one for one in tested if one not in differing and max(one.figure.count, one.baseline.count) >= _FEW_CASES]
    alike = [one for one in alike if one.measure not in (SUCCESS.name, FRICTION.name)][:3] or alike
    parts = [f"{MEASURES[one.measure].subject} is {direction(one)} ({_figures(one, figures)})" for one in differing]
    if named := [f"{MEASURES[one.measure].subject} ({_figures(one, figures)})" for one in alike]:
        parts.append(f"chance could explain {listed(named)}")
    return f"{upper_first('; '.join(parts))}." if parts else ""


def caveats(comparison: Comparison) -> str:
    unlike = listed([_IMBALANCES[one] for one in comparison.imbalances])
    is_crude = any(one.gap is not None and not one.is_like_for_like for one in comparison.differences)
    text = f"This is no trial, and the groups differ in {unlike}." if unlike else NO_TRIAL
    return text + " Too few people worked in both groups to compare each with themselves." * is_crude


def _figures(found: Difference, form: str) -> str:
    measure = MEASURES[found.measure]
    text = form.format(group=figure_of(measure, found.figure.value), baseline=figure_of(measure, found.baseline.value))
    crude = (found.figure.value or 0) - (found.baseline.value or 0)
    is_misleading = found.verdict != "no clear difference" and crude * (found.gap or 0) <= 0
    return f"for the same people; overall {text}" if is_misleading else text
