"""Puts a lesson's effect into words."""

from retro_pipeline.analysis.trend_wording import describe_points
from retro_pipeline.records.lessons import ALL_LESSONS, LessonEffect
from retro_pipeline.records.results import Rate

_WHAT = {
    "failure": "Its failure occurred",
    "friction": "Friction was above the usual",
    "success": "The work failed or was left partial",
}


def _share(rate: Rate) -> str:
    return "no session yet" if rate.value is None else f"{rate.value:.0%} ({rate.count:,} of {rate.total:,})"


def describe_effect(effect: LessonEffect) -> str:
    is_whole = effect.lesson_id == ALL_LESSONS
    what = "A failure that a lesson is about occurred" if is_whole and effect.measure == "failure" else None
    given, held_out = _share(effect.with_lesson), _share(effect.without_lesson)
    if effect.design == "observational":
        sides = f"{held_out} of sessions before {'the' if is_whole else 'its'} first delivery and {given} after"
    else:
        sides = f"{given} of sessions with {'lessons' if is_whole else 'it'} and {held_out} without"
    text = f"{what or _WHAT[effect.measure]} in {sides}"
    if effect.change is None or effect.change_low is None or effect.change_high is None:
        return f"{text}."
    return f"{text}: {describe_points(effect.change, effect.change_low, effect.change_high)}."
