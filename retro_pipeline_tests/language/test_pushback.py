"""Floors for the shipped model. `python -m benchmarks.quality --only pushback` measures it on unseen projects."""

import pytest

from retro_pipeline.history.evidence.follow_ups import follow_ups
from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.model import shipped_model
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext

DONE = "I've added the discount to the cart and updated the totals."
PUSHBACK = [
    ("No, don't put that in the controller. Revert it.", "You're right, I'll revert that."),
    ("still broken, the total shows NaN", "Let me look at why it is still NaN."),
    ("Why did you add a second helper? We already have one", "Good catch, that duplicates the existing helper."),
    ("the tests are failing now: TypeError: total is not a function", "The issue is that I renamed it. Let me fix it."),
    ("you forgot to update the docs", "You're right, I missed the docs."),
    ("that's not what I asked for", "Sorry, I misunderstood."),
    ("The reviewer says the discount is applied twice, can you fix that", "The reviewer is right. Let me fix it."),
    ("wait, that's the wrong branch", "You're right, let me move the commit."),
]
OTHERS = [
    ("Looks good, commit and push", "Committed and pushed."),
    ("yes", "Starting on it."),
    ("Now let's add a page for gift cards", "I'll start by looking at the existing pages."),
    ("go with option 2", "Going with the second option."),
    ("How does the cache get its key?", "The key is made of the cart's id and its version."),
    ("open a PR", "The pull request is open."),
    ("great, what's next?", "Next is the checkout page."),
    ("/review", "I'll review the changes."),
]


def estimates(pairs):
    return shipped_model().estimate([FollowUp(1, text, DONE, [reply], ["edited before"]) for text, reply in pairs])


def test_synthetic_pushback_is_told_from_other_turns():
    assert sum(one.is_pushback for one in estimates(PUSHBACK)) >= 7
    assert sum(one.is_pushback for one in estimates(OTHERS)) <= 1


@pytest.mark.parametrize(("number", "kind"), [(0, "correction"), (1, "failure_report")])
def test_a_plain_case_gets_its_kind(number, kind):
    assert estimates(PUSHBACK)[number].kind == kind


def test_a_follow_up_comes_with_what_happened_around_it(project):
    cart = f"{project.root}/cart.py"
    transcript = project.transcript(0).call("Edit", cart).prompt("Still wrong").call("Edit", cart).prompt("Commit it")
    path = project.save(transcript.call("Bash", "git commit -m Cart"))
    first, second = follow_ups(transcripts.read(path, ReadContext()).conversation.events)
    assert (first.text, second.text) == ("Still wrong", "Commit it")
    assert {*first.facts} - {*second.facts} >= {"the same files again", "next call edit"}
    assert "wraps up" in second.facts
