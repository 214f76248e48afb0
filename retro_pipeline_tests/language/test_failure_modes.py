import pytest

from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.embedding.word_overlap import WordOverlapEmbedder
from retro_pipeline.language.failure_modes import classify_modes
from retro_pipeline.language.failure_modes.cues import CUES
from retro_pipeline.language.failure_modes.meaning_scores import examples
from retro_pipeline.language.failure_modes.phrases import PhraseFinder
from retro_pipeline.records.failure_modes import MODES, UNCLASSIFIED

PROSE = {
    "The user asked for a bar chart but I drew a table.": "misread_requirements",
    "The exporter didn't handle an empty result set.": "missed_edge_case",
    "Refactored three unrelated services along the way.": "wrong_scope",
    "Forgot a comma between two dict entries.": "syntax_error",
    "Passed a list where the client expects a dict.": "type_error",
    "The comparison was inverted, so cheap items ranked last.": "logic_error",
    "A circular import stopped the worker from starting.": "import_error",
    "The queue test fails intermittently on CI.": "test_flakiness",
    "Postgres was not running on the build machine.": "setup_failure",
    "The backup took too long and was killed.": "timeout",
    "Pushed the branch without running the linter.": "premature_commit",
    "Fixed the crash in the list view but missed the detail view.": "incomplete_fix",
    "Uploads used to work and stopped after my change.": "regression",
    "Gave the search tool an invalid parameter.": "tool_misuse",
    "The context window filled up with build logs.": "context_exhaustion",
    "テストを流さずにマージした。確認せずにコミットした。": "premature_commit",
    "APIの呼び出しがタイムアウトした。": "timeout",
    "Updated the changelog.": UNCLASSIFIED,
    "It failed.": UNCLASSIFIED,
}
ERRORS = {
    "File \"a.py\", line 3\n    def f(\n         ^\nSyntaxError: '(' was never closed": "syntax_error",
    "ModuleNotFoundError: No module named 'requests'": "import_error",
    "Error: Cannot find module 'express'\nRequire stack:\n- /app/index.js": "import_error",
    "TypeError: rows.map is not a function": "type_error",
    "./a.go:9:14: cannot use id (variable of type string) as int value in argument to load": "type_error",
    "error[E0308]: mismatched types\n --> src/main.rs:4:18": "type_error",
    "zsh: command not found: cargo": "setup_failure",
    "Error: listen EADDRINUSE: address already in use :::3000": "setup_failure",
    "rpc error: context deadline exceeded": "timeout",
    "Command timed out after 2m 0s": "timeout",
    "prompt is too long: 201234 tokens > 200000 maximum": "context_exhaustion",
    "error: unknown option `--fast'": "tool_misuse",
    "sh: 1: tsc: not found": "setup_failure",
    "plugins: timeout-2.1.0, flaky-3.7\n    get(url, timeout=5)\nKeyError: 'id'": UNCLASSIFIED,
    "Exit code 1": UNCLASSIFIED,
    "FAILED tests/test_cart.py::test_total - AssertionError: assert 3 == 4": UNCLASSIFIED,
}


@pytest.fixture(scope="module")
def embed():
    model = OnnxEmbedder()
    known = model.embed(list(examples()))
    return lambda texts: known if list(texts) == list(examples()) else model.embed(texts)


def test_every_mode_has_cues_and_examples():
    assert tuple(CUES) == MODES
    assert set(examples().values()) == set(PROSE.values()) == {*MODES, UNCLASSIFIED}


@pytest.mark.parametrize(("text", "mode"), [*PROSE.items(), *ERRORS.items()])
def test_cues_alone(text, mode):
    assert classify_modes([text]) == [mode]


def test_prose_with_the_model(embed):
    assert dict(zip(PROSE, classify_modes(list(PROSE), embed), strict=True)) == PROSE


def test_any_embedder_will_do():
    assert dict(zip(PROSE, classify_modes(list(PROSE), WordOverlapEmbedder().embed), strict=True)) == PROSE


def test_the_model_knows_wording_that_has_no_cue(embed):
    texts = ["The suite is red on some runs and green on others."]
    assert classify_modes(texts) == [UNCLASSIFIED]
    assert classify_modes(texts, embed) == ["test_flakiness"]


def test_a_result_does_not_depend_on_its_neighbours(embed):
    texts = list(PROSE)[:5] * 2
    assert classify_modes(texts, embed) == [classify_modes([text], embed)[0] for text in texts]


def test_nothing_to_classify(embed):
    assert classify_modes([], embed) == []
    assert classify_modes(["", " \n"], embed) == [UNCLASSIFIED] * 2


def test_a_denied_cue_does_not_count():
    assert classify_modes(["There was no syntax error, and it wasn't a timeout."]) == [UNCLASSIFIED]


def test_a_write_up_is_judged_by_its_verdict():
    write_up = (
        "The job was to add a discount field. A scratch script raised ModuleNotFoundError at first. "
        "That was soon sorted out. The model was then edited. The form was edited too.\n\n"
        "The work failed because the patch was incomplete. Nothing else was amiss."
    )
    assert classify_modes([write_up]) == ["incomplete_fix"]


def test_an_error_at_the_end_of_long_output_is_found():
    assert classify_modes(["collecting item\n" * 50_000 + "ImportError: cannot import name 'x'"]) == ["import_error"]


@pytest.mark.parametrize("unit", ["a", " ", "fix but not ", "string ", "条件", "failed "])
def test_a_huge_repetitive_text_is_judged_like_a_long_one(unit):
    assert classify_modes([unit * 500_000]) == classify_modes([unit * 20_000])


def test_phrases_allow_word_forms_classes_and_short_gaps():
    finder = PhraseFinder(["drop .. $thing"], {"$thing": "table index"})
    assert finder.find("Dropped the old tables") == {0}
    assert finder.find("Dropped it and much later made a table") == set()
