"""The shells' and the clients' own errors."""

import pytest

from retro_pipeline.core.diagnosis.client_messages import claude_code, codex
from retro_pipeline.core.diagnosis.known_errors import NO_MESSAGES
from retro_pipeline.core.diagnosis.signatures import diagnose
from retro_pipeline_tests.core.diagnosis.recorded import printed


@pytest.mark.parametrize(
    ("output", "signature"),
    [
        (printed('pwsh -NoProfile -c "phpunit tests"', "could_not_run"), "command_not_found|phpunit"),
        (printed('pwsh -NoProfile -c "cd nowhere && dotnet test"', "could_not_run"), "wrong_directory"),
        ("'tools\\mvn.cmd' is not recognized as an internal or external command,\r\n", "command_not_found|mvn"),
        ("The token '||' is not a valid statement separator in this version.", "shell_syntax"),
        ("| was unexpected at this time.", "shell_syntax"),
        ("Get-Content: Cannot find path 'D:\\a.txt' because it does not exist.", "guessed_path"),
    ],
)
def test_windows_shells_have_the_same_errors_as_others(output, signature):
    assert diagnose("shell", "x", output, NO_MESSAGES).signature == signature


def test_a_clients_message_is_known_only_for_that_client():
    def is_known(output):
        clients = (claude_code.ERROR_MESSAGES, codex.ERROR_MESSAGES, NO_MESSAGES)
        return [diagnose("edit", None, output, one).signature == "edit_text_not_found" for one in clients]

    assert is_known("<tool_use_error>String to replace not found in file.</tool_use_error>") == [True, False, False]
    assert is_known("apply_patch verification failed: Failed to find expected lines") == [False, True, False]


@pytest.mark.parametrize(
    ("output", "title"),
    [
        ('{\n  "total": 3\n}', "`shop` exits with code 2"),
        ("--- cart settings ---", "`shop` exits with code 2"),
        ("func Load() error {\n\tvar err error\n}", "`shop` exits with code 2"),
        ("Starting up\nLoading carts\nLoading prices\nListening on port 80", "`shop` exits with code 2"),
        ('Unknown field: "sum"\nAvailable fields:\n  total\n  url', '`shop` fails: Unknown field: "sum"'),
        ("These carts are locked:\nc1\nhint: Use -f\nhint: or wait", "`shop` fails: These carts are locked:"),
        ("one\ntwo\nthree\nshop: cart is empty", "`shop` fails: shop: cart is empty"),
        ("在庫がありません", "`shop` fails: 在庫がありません"),
    ],
)
def test_a_title_quotes_a_message_or_nothing(output, title):
    assert diagnose("Bash", "shop list", output, NO_MESSAGES, exit_code=2).title == title


def test_a_pattern_that_zsh_refuses_is_one_error_whatever_the_program():
    calls = {"git add a/*.json": "(eval):1: no matches found: a/*.json", "cat b?": "zsh:1: no matches found: b?"}
    assert {diagnose("Bash", *call, NO_MESSAGES).signature for call in calls.items()} == {"unmatched_glob"}
