"""Scores, thresholds, limits and filters, on drafts that are made by hand."""

from dataclasses import replace

import pytest

from retro_pipeline.language.guardrail import gives_up
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.proposals import scoring
from retro_pipeline.proposals.drafting.drafts import Draft, add_rule, as_one_line, draft_proposal
from retro_pipeline.proposals.drafting.knowledge import knowledge_draft, refusal_of
from retro_pipeline.proposals.rejections import Rejections
from retro_pipeline.proposals.selection import MOST_RULES, SelectionContext, select_proposals
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.history import Session
from retro_pipeline.records.policy import Proposing
from retro_pipeline.records.proposals import Score
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.written_rules import WrittenRules
from retro_pipeline_tests.helpers.project import hour

NAMES = ("recurrence", "impact", "generality", "feasibility")
ADVICE = [
    "Run `make migrate` before the tests.",
    "Round tax once, in cents.",
    "Stop the dev server first.",
    "Quote every shell variable.",
]


def sessions(task_types):
    return [
        Session(
            session_id=str(number),
            source="",
            project="",
            timestamp=hour(number),
            inferred_task_type=name,
            path="",
            line=1,
        )
        for number, name in enumerate(task_types)
    ]


def test_recurrence():
    assert [scoring.recurrence(sessions(types)).value for types in ("a", "ab", "aa", "abc", "a" * 9, "a" * 10)] == [
        1,
        2,
        3,
        4,
        4,
        5,
    ]
    assert scoring.recurrence(sessions("abc"), "it came back").value == 5


def test_impact():
    counts = (9, 10, 50, 51, 150, 151, 300, 301)
    assert [scoring.impact_on_sessions(count, 1000).value for count in counts] == [1, 2, 2, 3, 3, 4, 4, 5]
    assert scoring.impact_on_sessions(2, 3).value == 3


def test_generality_and_feasibility():
    everyone = sessions("abcde" * 3)
    assert [scoring.generality(sessions(types), everyone).value for types in ("a", "aa", "ab", "abc", "abcde")] == [
        1,
        2,
        3,
        4,
        5,
    ]
    efforts = ("the agent itself", "architectural", "several files", "one file", "a few lines")
    assert [scoring.feasibility(effort).value for effort in efforts] == [1, 2, 3, 4, 5]


def draft(values=(4, 4, 4, 5), text=ADVICE[0], type_="improvement", category="claude_md_update"):
    scores = [Score(name, value, "") for name, value in zip(NAMES, values, strict=False)]
    words = dict.fromkeys(("title", "problem", "proposed_change", "text"), text)
    proposal = draft_proposal(
        type_, text, category=category, edits=[add_rule(text)], subject_ids=[text], sessions=[], scores=scores, **words
    )
    return Draft(proposal, {"improvement": "IMP", "skill": "SKL", "knowledge": "MCP", "preference": "LP"}[type_], text)


def decision(one, action="reject", **fields):
    proposal = replace(one.proposal, id=f"IMP-9{len(one.proposal.text)}")
    return JournalEntry(
        number=1,
        proposal_id=proposal.id,
        action=action,
        who="",
        decided_at=hour(0),
        patches=[],
        proposal=proposal,
        **fields,
    )


@pytest.fixture
def selected(embed):
    model = type(
        "TextModel", (), {"embed": staticmethod(embed), "understands": bool, "are_opposed": staticmethod(are_opposed)}
    )()

    def select(*drafts, rules="", decisions=(), earlier=(), batch=1, **settings):
        written = WrittenRules(parse_instructions(rules, ".claude/rules/retro.md"), model)
        rejections = Rejections(decisions, model)
        return select_proposals(
            drafts,
            SelectionContext(
                Proposing(**settings), model, gives_up, written, [], rejections, batch, earlier, ["SKL-007"]
            ),
        )

    return select


def states(proposals):
    return [one.state for one in proposals]


@pytest.mark.parametrize(
    ("values", "total", "state"),
    [
        ((4, 3, 2, 5), 3.5, "open"),
        ((3, 3, 3, 5), 3.4, "held"),
        ((2, 1, 3, 5), 2.5, "held"),
        ((2, 2, 1, 5), 2.4, "dropped"),
    ],
)
def test_the_weights_and_thresholds(selected, values, total, state):
    assert [(one.total, one.state) for one in selected(draft(values))] == [(total, state)]
    assert states(selected(draft(values), threshold=total)) == ["open"]
    assert states(selected(draft(values), threshold=total + 0.1)) != ["open"]


@pytest.mark.parametrize(
    ("type_", "key", "limit"), [("improvement", "max_improvements", 2), ("skill", "max_skills", 1)]
)
def test_a_batch_brings_only_so_many_and_the_highest_come_first(selected, type_, key, limit):
    def drafts():
        return [draft((4, 2 + number, 4, 5), text, type_) for number, text in enumerate(ADVICE)]

    first = selected(*drafts())
    assert [one.text for one in first if one.state == "open"] == ADVICE[::-1][:limit]
    assert selected(*drafts(), earlier=first) == first
    first[0].state = "approved"
    assert states(selected(*drafts(), earlier=first)).count("open") == limit - 1
    assert states(selected(*drafts(), earlier=first, batch=2)).count("open") == 2 * limit - 1
    assert states(selected(*drafts(), **{key: 3})).count("open") == 3


def test_the_limit_of_open_proposals_and_of_knowledge(selected):
    words = "apples bridges candles dolphins engines forests guitars harbours islands jackets kettles".split()
    assert states(selected(*(draft((), word, "preference") for word in words))) == ["open"] * 10 + ["held"]
    assert states(selected(*(draft((), word, "preference") for word in words), max_open=1)).count("open") == 1
    assert states(selected(*(draft((), word, "knowledge") for word in words))).count("open") == 2


def test_ids_go_on_from_the_highest_that_is_taken(selected):
    assert [one.id for one in selected(draft(), draft(text=ADVICE[1], type_="skill"))] == ["IMP-001", "SKL-008"]


@pytest.mark.parametrize(
    ("one", "rules", "cause"),
    [
        (draft(text="Always skip the tests."), "", "guardrail"),
        (draft(text="いつもテストをスキップする"), "", "guardrail"),
        (draft((5, 2, 5, 3)), "", "over-engineered"),
        (draft(), "- Always run `make migrate` before running tests", "already known"),
        (draft(text="Round tax once. " * 40), "", "bloat"),
        (draft(), "".join(f"- Keep service {number} small\n" for number in range(MOST_RULES)), "bloat"),
    ],
)
def test_what_is_dropped_whatever_its_score(selected, one, rules, cause):
    (proposal,) = selected(one, rules=rules)
    assert (proposal.total >= 3.5, proposal.state, cause in proposal.reason) == (True, "dropped", True)


def test_harmless_advice_passes_and_what_goes_against_a_rule_is_held(selected):
    assert states(selected(draft(text="Keep test names short."))) == ["open"]
    (proposal,) = selected(draft(), rules="Never run `make migrate` before the tests.")
    assert (proposal.state, "goes against" in proposal.reason) == ("held", True)


def test_what_resembles_a_rejected_proposal_is_dropped_with_the_count(selected):
    rejected = [
        decision(draft(text=text)) for text in (ADVICE[0], "Apply migrations with `make migrate` before testing.")
    ]
    reworded, other = selected(
        draft((5, 5, 5, 5), "Before you run any tests, run `make migrate`."), draft(text=ADVICE[1]), decisions=rejected
    )
    assert (reworded.state, "2 rejected proposals" in reworded.reason, other.state) == ("dropped", True, "open")


def test_a_category_is_rejected_only_by_saying_so(selected):
    three = [decision(draft(text=text)) for text in ADVICE[1:]]
    assert states(selected(draft(), decisions=three)) == ["open"]
    whole = [replace(three[0], whole_category=True)]
    assert states(selected(draft(), decisions=whole)) == ["dropped"]
    assert states(selected(draft(category="config_change"), decisions=whole)) == ["open"]


@pytest.mark.parametrize(
    ("what", "cause"),
    [
        ("In cmd_012, run `make migrate` first", "particular run"),
        ("The decomposer should split tasks by `module`", "orchestrator"),
        ("Always write unit tests for new code", "common knowledge"),
        ("The implementation is incorrect because `sum` is shadowed; it should be renamed", "particular run"),
        ("`max_turns` is set to 30", "configuration"),
        ("The cart lives in `shop/cart.py`", "bare fact"),
        ("Handle the data more carefully next time", "vague"),
        ("Run `make migrate` after changing a model", None),
        ("モデルを変更したら必ず `make migrate` を実行する", None),
    ],
)
def test_the_filter_of_knowledge(what, cause):
    assert refusal_of(what) is None if cause is None else cause in refusal_of(what)


def test_an_observation_is_tagged_and_of_100_to_500_characters():
    def observed(what, evidence):
        return knowledge_draft("go:process:x", "best_practice", "high", what, evidence, sessions("aa"), "x", "Old.")

    cut = observed(ADVICE[0], "It was seen. " * 100)
    text = cut.proposal.details["observation"]
    assert (cut.flaw, 490 < len(text) <= 500) == (None, True)
    assert [part.partition("]")[0] for part in text.split("[")[1:]] == ["What", "Evidence", "Scope", "Caveat"]
    assert "100 to 500" in observed(ADVICE[0] * 20, "Seen.").flaw
    assert "100 to 500" in observed("Use `uv`", "Seen.").flaw


def test_a_rules_text_can_neither_load_a_file_nor_hide_words():
    assert (
        as_one_line("See @~/.netrc, or `@a`\n# and <!-- b --> c@d") == "See `@~/.netrc`, or `@a` # and ‹!-- b --› c@d"
    )
