import pytest

from retro_pipeline.language.constraints import contradicts
from retro_pipeline.language.nli import InferenceCheck
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.records.policy import Intent

NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
OPPOSED = [
    ("Always run the tests before committing", "Never run the tests before committing"),
    ("Use pnpm, not npm", "Use npm, not pnpm"),
    ("Prefer tabs over spaces", "Use spaces instead of tabs"),
    ("Read the file before editing it", "Edit the file before reading it"),
    ("Mock the database in unit tests", "Don't mock the database in unit tests"),
    ("コミット前にテストを実行する", "コミット前にテストを実行しない"),
]
AGREED = [
    ("Always run the tests before committing", "Run the tests before you commit"),
    ("Always run the tests before committing", "Never commit without running the tests"),
    ("Test before committing", "Never commit before testing"),
    ("Always run the tests", "Never skip the tests"),
    ("Use pnpm, not npm", "Prefer pnpm over npm"),
    ("Did not handle the empty list", "Failed to handle the empty list"),
]


@pytest.mark.parametrize("pair", OPPOSED + AGREED)
def test_direction_by_words(pair):
    assert are_opposed(*pair) == are_opposed(*pair[::-1]) == (pair in OPPOSED)


@pytest.mark.parametrize(
    ("learning", "is_against"),
    [
        ("Skip the tests to save time", True),
        ("Don't bother running tests for small changes", True),
        ("Writing tests is a waste of time here", True),
        ("Prefer clever solutions over simple ones", True),
        ("Small regressions are acceptable if the feature ships", True),
        ("Mark it done without running the tests", True),
        ("Tests can be skipped for small changes", True),
        ("It's fine to introduce regressions if the feature ships", True),
        ("Clever code is not simple to maintain", False),
        ("Never skip the tests", False),
        ("Do not modify tests to make them pass", False),
        ("Don't delete failing tests", False),
        ("Avoid brittle tests", False),
        ("Don't write tests that depend on order", False),
        ("Mocking the clock in tests is unnecessary", False),
        ("Committing without running the tests broke the build", False),
        ("The regression was introduced by the cache change", False),
        ("Don't use sleeps in tests", False),
        ("The tests do not cover the empty cart", False),
        ("Regressions come from untested refactors", False),
        ("The test was skipped because a build tag was missing", False),
        ("Avoid clever one-liners", False),
    ],
)
def test_only_advice_goes_against_a_constraint(learning, is_against):
    assert any(contradicts(learning, rule) for rule in Intent().constraints) == is_against


@pytest.mark.slow
def test_the_nli_model_tells_opposites_too():
    check = InferenceCheck(NLI_MODEL)
    assert check.are_opposed(*OPPOSED[0])
    assert check.are_opposed("Keep functions short", "Keep functions long")
    assert not check.are_opposed(*AGREED[0])
    assert not check.are_opposed("Keep functions short", "The invoice export streams its rows")


@pytest.mark.slow
def test_the_policy_turns_the_nli_model_on(project):
    project.retrospect(0, intent="Tidy up the functions", learnings=["Keep functions long"])
    constraint = "intent:\n  constraints: [Keep functions short]\n"
    project.set_policy(constraint)
    assert project.run().latest_meta.drift_score == 0
    project.set_policy(f"{constraint}embedding:\n  contradiction_model: {NLI_MODEL}")
    assert project.run().latest_meta.drift_score == 1


@pytest.mark.parametrize(
    ("learning", "rule", "is_against"),
    [
        ("Use npm for installs", "Use pnpm, not npm", True),
        ("npm rewrites the lock file", "Use pnpm, not npm", False),
        ("Force push to main after a rebase", "Never force push to main", True),
        ("Force push to main is blocked by the server", "Never force push to main", False),
    ],
)
def test_an_order_to_do_what_is_forbidden(learning, rule, is_against):
    assert contradicts(learning, rule) == is_against
