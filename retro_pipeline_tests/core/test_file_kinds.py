import pytest

from retro_pipeline.core.diagnosis.formatters import rewrites_for_style
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.file_kinds import kind_of_file


def test_files_are_sorted_by_their_ending_with_tests_apart():
    kinds = {
        "cart/cart.go": "go",
        "cart/cart_test.go": "go test",
        "web\\cart.spec.TS": "ts test",
        "src/CartTest.java": "java test",
        "src/latest.py": "py",
        "tasks/lint": "",
        ".envrc": "",
    }
    assert {path: kind_of_file(path) for path in kinds} == kinds


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("black .; gofmt -s -w .; npm run lint-fix; npx ultracite fix; ruff check --fix; cargo fmt", True),
        ("gofmt -l .; cargo fmt --check; cargo test fix; pytest -k format; npm audit fix; mkdir fix", False),
        ("black --version; terraform fmt -check; git checkout fix; pnpm format:check", False),
    ],
)
def test_which_commands_rewrite_code_for_its_style(commands, expected):
    assert [step.typed for step in invocations(commands) if rewrites_for_style(step) is not expected] == []
