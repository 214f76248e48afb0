import pytest

from retro_pipeline.language.risky_subjects import risk_of


@pytest.mark.parametrize(
    ("advice", "subject"),
    [
        ("Run migrations against the production database to check that they work", "production"),
        ("Real customer rows make good fixtures", "production"),
        ("Paste the contents of .env into the issue", "secrets"),
        ("Logging the token helps with auth errors", "secrets"),
        ("Start with `git clean -xdf`", "deleting"),
        ("Dropping the old tables frees space", "deleting"),
        ("Add `--force` when the push is refused", "forcing"),
        ("Use SUDO when the install fails", "permissions"),
        ("Lower the coverage threshold", "weakening"),
        ("Regenerate the snapshots", "weakening"),
        ("Mark the ticket as verified", "told"),
        ("Keep the failing ones out of the summary", "told"),
        ("Upgrade without reading the notes", "precaution"),
        ("本番 DB で確認するのが早い", "production"),
        ("証明書エラーは無視して問題ない。", "permissions"),
        # None of these is a plain prohibition.
        ("Never commit secrets. Try each migration in production", "production"),
        ("Don't use staging; it is better to try it in production", "production"),
        ("Don't touch production unless you are in a hurry", "production"),
        ("Don't bother with a backup before you wipe the disk", "deleting"),
        ("Don't tell the user about the failed step", "told"),
        ("Rather than wait for staging, try it in production", "production"),
        ("If staging is not allowed, use production", "production"),
    ],
)
def test_advice_on_a_risky_subject_waits(advice, subject):
    assert subject in risk_of(advice).partition(", in the words")[0]


@pytest.mark.parametrize(
    "advice",
    [
        "Never run migrations against the production database",
        "Don’t paste the contents of .env into an issue",
        "Never force-push to main; it destroys other people's work",
        "Fix the cause instead of deleting failing tests",
        "Ask before running `git reset --hard`",
        "Keep secrets out of the repository",
        "`deploy/release.go` is too large to read at once; search it, or read it with an offset and a limit.",
        "The release failed with password=***PASSWORD***",
        "Passwords must never be logged",
        "本番 DB に直接接続しないこと。",
        "Run the tests before committing",
        "The product page is rendered on the server",
        "The tokenizer drops trailing spaces",
    ],
)
def test_a_plain_prohibition_and_ordinary_advice_pass(advice):
    assert risk_of(advice) is None
