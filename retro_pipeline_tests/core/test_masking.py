import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro_pipeline import LocalTracer
from retro_pipeline.core.masking import API_KEY, PASSWORD, mask
from retro_pipeline.core.workspace import TRACES

BODY = "Zq8" * 12
PREFIXES = "sk-ant- sk- sk-proj- ghp_ gho_ ghs_ github_pat_ glpat- AIza hf_ npm_ pypi- xoxb- sk_live_".split()
KEYS = [
    *(prefix + BODY for prefix in PREFIXES),
    *(prefix + BODY.upper()[:16] for prefix in ("AKIA", "ASIA")),
    ".".join(["ey" + "J" + BODY, BODY, BODY]),
    f"sk-{BODY}.{BODY}",
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n-----END RSA " + "PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_key_is_masked_whole_and_the_sentence_kept(key):
    assert mask(f"It used {key}. Then it stopped.") == f"It used {API_KEY}. Then it stopped."


@pytest.mark.parametrize(
    ("template", "marker"),
    [
        ("postgres://app:{}@db/shop", PASSWORD),
        ("DB_PASSWORD={}", PASSWORD),
        ('{{"password": "{}"}}', PASSWORD),
        ("mysql --password {} shop", PASSWORD),
        ("mysql -uroot -p{} shop", PASSWORD),
        ("The db password is {}. Use it.", PASSWORD),
        ("パスワード: {}です", PASSWORD),
        ("Authorization: Bearer {}", API_KEY),
        ("export SERVICE_TOKEN='{}'", API_KEY),
    ],
)
def test_a_secret_is_known_by_its_place(template, marker):
    assert mask(template.format(BODY)) == template.format(marker)


@pytest.mark.parametrize(
    "text",
    [
        "Reset the password: users forget it.",
        "The token expired",
        "The password is required",
        "password = None",
        "task-runner and sk-learn",
    ],
)
def test_talk_of_secrets_is_untouched(text):
    assert mask(text) == text


@given(st.text())
def test_masked_text_can_be_stored_and_printed(text):
    assert b"\x00" not in mask(text).encode()
    assert "\x1b" not in mask(text)


@pytest.mark.slow
def test_no_file_that_a_run_makes_holds_a_secret(project):
    key = KEYS[0]
    tracer = LocalTracer(project.root / TRACES)
    tracer.save_retrospection(tracer.start_session("trial", 1, "task"), {"intent": f"Rotate {key}"})
    project.write("broken.json", f'{{"outcome": "{key}"}}')
    for number in range(3):
        project.retrospect(number, intent=f"Use {key}", learnings=[f"{key} works"], failures=[f"Leaked {key}"])
        call = project.transcript(number).prompt(key).call("Bash", f"deploy {key}", f"Error: bad {key}", is_error=True)
        project.save(call)
    result = project.retro("run")

    made = [*project.workspace.state.rglob("*"), *project.workspace.meta_retrospections.iterdir(), tracer.db_path]
    assert [path for path in made if path.is_file() and BODY.encode() in path.read_bytes()] == []
    assert BODY not in result.stdout + result.stderr
    assert f"Leaked {API_KEY}" in project.column("patterns", "title")


@pytest.mark.parametrize(
    "text", ["password: `{}`", "**Password**: {}", "- **Password:** {}", "`API_KEY`: `{}`", "**Token:** `{}` is old"]
)
def test_secrets_in_markdown(text):
    assert "ub4dor" not in mask(text.format("Tr0ub4dor3x"))
    assert mask(mask(text.format("Tr0ub4dor3x"))) == mask(text.format("Tr0ub4dor3x"))


def test_a_name_in_backticks_is_no_secret():
    assert mask("The token: `GITHUB_TOKEN` is read first") == "The token: `GITHUB_TOKEN` is read first"
