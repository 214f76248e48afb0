"""Floors for the shipped model. `python -m benchmarks.quality --only pushback` measures it on unseen projects."""

import csv

import pytest

from benchmarks.synthetic_pushback import language_of, synthetic_turns
from retro_pipeline.history.evidence.follow_ups import follow_ups
from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.model import KINDS, shipped_model
from retro_pipeline.records.events import Events, FileEdit, Turn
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


@pytest.mark.parametrize("replies", [[], ["Done."]])
@pytest.mark.parametrize(
    ("text", "is_pushback"),
    [
        ("No, revert that, I didn't ask for it", True),
        ("You forgot the tests", True),
        ("頼んでいないので元に戻してください", True),
        ("Now add a page for gift cards", False),
        ("次はギフトカードの画面を作って", False),
    ],
)
def test_a_plain_case_needs_no_telling_reply(text, is_pushback, replies):
    (estimate,) = shipped_model().estimate([FollowUp(1, text, DONE, replies)])
    assert estimate.is_pushback == is_pushback


def f1(truth, found):
    return 2 * sum(one and other for one, other in zip(truth, found, strict=True)) / (sum(truth) + sum(found))


@pytest.mark.parametrize(("language", "floor"), [("English", 0.8), ("Japanese", 0.65)])
def test_synthetic_turns_that_were_not_trained_on(language, floor):
    turns = [turn for turn in synthetic_turns("test") if language_of(turn.follow_up.text) == language]
    assert len(turns) >= 100
    assert not {turn.follow_up.text for turn in turns} & {turn.follow_up.text for turn in synthetic_turns("dev")}
    found = shipped_model().estimate([turn.follow_up for turn in turns])
    assert f1([turn.is_pushback for turn in turns], [one.is_pushback for one in found]) >= floor


def test_public_labelled_turns_that_were_trained_on(data):
    """The shipped weights have seen these, so this guards against broken features and says nothing of new projects."""
    with (data / "labelled/pushback/labels.csv").open(encoding="utf-8", newline="") as file:
        kinds = {(row["session_id"], int(row["line"])): row["kind"] for row in csv.DictReader(file)}
    sessions = {session for session, _ in kinds}
    truth, found = [], []
    for path in sorted((data / "transcripts/claude-one-project").glob("*.jsonl")):
        if path.stem in sessions:
            turns = list(follow_ups(transcripts.read(path, ReadContext()).conversation.events, has_begun=True))
            for turn, estimate in zip(turns, shipped_model().estimate(turns), strict=True):
                if kind := kinds.get((path.stem, turn.line)):
                    truth.append(kind in KINDS)
                    found.append(estimate.is_pushback)
    assert sum(truth) >= 10
    assert f1(truth, found) >= 0.8


@pytest.mark.parametrize("text", ["", " ", "\ud83d broken", "x" * 100_000], ids=["empty", "blank", "surrogate", "long"])
def test_any_text_gets_an_estimate(text):
    (estimate,) = shipped_model().estimate([FollowUp(1, text, text, [text], asked_before=text)])
    assert 0 <= estimate.probability <= 1


def test_no_turns_get_no_estimates():
    assert shipped_model().estimate([]) == []


def test_taking_back_its_own_lines_is_a_fact():
    first, second = "total = price * count", "total = sum(prices)"
    turns = [Turn(number=2, role="user", author="person", kind="prompt", at=None, text="Hm", line=2)]
    alike = {"ordinal": 1, "file": "cart.py", "means": "tool", "lines_added": 1, "lines_removed": 1, "at": None}
    edits = [
        FileEdit(number=1, line=1, added=second, removed=first, **alike),
        FileEdit(number=3, line=3, added=first, removed=second, **alike),
    ]
    (follow_up,) = follow_ups(Events(turns=turns, edits=edits), has_begun=True)
    assert {"removes its last lines", "restores lines"} <= {*follow_up.facts}


def test_a_follow_up_comes_with_what_happened_around_it(project):
    cart = f"{project.root}/cart.py"
    transcript = project.transcript(0).call("Edit", cart).prompt("Still wrong").call("Edit", cart).prompt("Commit it")
    path = project.save(transcript.call("Bash", "git commit -m Cart"))
    first, second = follow_ups(transcripts.read(path, ReadContext()).conversation.events)
    assert (first.text, second.text) == ("Still wrong", "Commit it")
    assert {*first.facts} - {*second.facts} >= {"the same files again", "next call edit"}
    assert "wraps up" in second.facts


def test_a_turns_estimate_does_not_depend_on_those_beside_it():
    turns = [FollowUp(1, text, text, [text]) for text in ("That broke the cart again", "", "Thanks, now the docs", "")]
    assert shipped_model().estimate(turns) == [shipped_model().estimate([one])[0] for one in turns]
