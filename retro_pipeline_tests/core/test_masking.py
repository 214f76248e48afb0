import time
import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro_pipeline import LocalTracer
from retro_pipeline.core.masking import API_KEY, PASSWORD, mask, mask_values, without_private_keys
from retro_pipeline.core.workspace import TRACES
from retro_pipeline_tests.core.masking_cases import KEY_PLACES, LOOK_ALIKES, PASSWORD_PLACES

BODY = "Zq8" * 12
PREFIXES = "sk-ant- sk- sk-proj- ghp_ gho_ ghs_ github_pat_ glpat- AIza hf_ npm_ pypi- xoxb- sk_live_".split()
PREFIXES += "whsec_ ya29. SG. GOCSPX- dop_v1_ shpat_ gsk_ xai- lin_api_ hvs. acme_live_".split()
HEADER, FOOTER = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEYS = [
    *(prefix + BODY for prefix in PREFIXES),
    *(prefix + BODY.upper()[:16] for prefix in ("AKIA", "ASIA")),
    ".".join(["ey" + "J" + BODY, BODY, BODY]),
    f"sk-{BODY}.{BODY}",
    f"123456789:AA{BODY}",
    f"{HEADER}\n{BODY}\n{FOOTER}",
    f"{HEADER}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{'3F' * 16}\n\n{BODY * 2}\n{FOOTER}",
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_key_is_masked_whole_and_the_sentence_kept(key):
    assert mask(f"It used {key}. Then it stopped.") == f"It used {API_KEY}. Then it stopped."


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_a_password_is_known_by_its_place(place):
    for password in ("hunter2", "Tr0ub4dor&3", "Summer2024!", "S3cr3tP@ss", "Maple.Tree77", "k8Jd(2mQ)z", BODY):
        assert mask(place.replace("@@", password, 1)) == place.replace("@@", PASSWORD, 1)


@pytest.mark.parametrize("place", KEY_PLACES)
def test_a_key_of_no_known_shape_is_known_by_its_place(place):
    for key in (BODY, "9f86d081" * 4, "q7Vd-2LmX_9pRt4ZbN8cWs", BODY * 9):
        assert mask(place.replace("@@", key, 1)) == place.replace("@@", API_KEY, 1)


@pytest.mark.parametrize(
    ("place", "words", "marker"),
    [
        ("password: @@", "swordfish", PASSWORD),
        ("DB_PASS=@@", "swordfish", PASSWORD),
        ('passphrase = "@@"', "correct horse battery staple", PASSWORD),
        ("the wifi password is @@", "purple-monkey-dishwasher", PASSWORD),
        ("SESSION_SECRET='@@'", "keyboard cat", API_KEY),
    ],
)
def test_plain_words_are_a_secret_where_the_syntax_leaves_no_doubt(place, words, marker):
    assert mask(place.replace("@@", words)) == place.replace("@@", marker)


@pytest.mark.parametrize(
    "place",
    [
        "you can get in with admin / @@",
        'smtp.login("alerts@example.com", "@@")',
        "await page.getByLabel('Password').fill('@@');",
        "$pdo = new PDO('mysql:host=localhost', 'forum', '@@');",
        "echo 'deploy:@@' | sudo chpasswd",
        "db.example.com:5432:shop:reader:@@",
        "define( 'DB_PASSWORD', '@@' );",
    ],
)
def test_a_password_without_a_name_is_known_beside_a_login(place):
    for password in ("Tulip$Garage64", "M0ssyStone!", "Summer2024"):
        assert mask(place.replace("@@", password)) == place.replace("@@", PASSWORD)


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_code_placeholders_and_talk_of_secrets_are_untouched(text):
    assert mask(text) == text


@pytest.mark.parametrize("between", ["\n", "\\n", " ", "\n+", "\n   12→", '\\n" +\n  "', "\nkeys/a.pem:3:"])
def test_a_private_key_is_masked_however_its_lines_are_joined(between):
    key = between.join([HEADER, BODY * 2, BODY * 2, "Zq8=", FOOTER])
    assert mask(f"Read {key} and went on") == f"Read {API_KEY} and went on"


def test_a_private_key_ends_with_its_body_and_a_mention_has_none():
    assert mask(f"{HEADER}\n{BODY}\n{BODY}\nThe output was cut.") == f"{API_KEY}\nThe output was cut."
    mention = f"It starts with {HEADER}, as parsePrivateKeyFromFile checks, and ends with {FOOTER}."
    assert mask(mention) == without_private_keys(mention) == mention


def test_lines_keep_their_numbers_without_a_private_key():
    assert without_private_keys(f"a\n{HEADER}\n{BODY}\n{FOOTER}\nb") == f"a\n{API_KEY}\n\n\nb"


@pytest.mark.parametrize(
    "code",
    ["\x1b[31m", "\x1b[38:5:196m", "\x9b1;31m", "\x1b(B\x1b[m", "\x1b[2 q", "\x1b]8;;file:///a\x1b\\", "\x1b]0;a\a"],
)
def test_terminal_codes_go_whole_and_hide_no_secret(code):
    assert mask(f"{code}FAIL{code} cart") == "FAIL cart"
    assert mask(f"{code}password{code}={code}hunter2{code}") == f"password={PASSWORD}"
    assert mask(f"used{code}ghp_{code}{BODY}{code}") == f"used{API_KEY}"


def test_a_key_after_a_colour_code_that_is_written_out_is_masked():
    assert mask(rf"\u001b[31msk-{BODY}\u001b[0m") == rf"\u001b[31m{API_KEY}\u001b[0m"


def test_a_value_in_parsed_json_is_judged_with_its_key():
    harmless = {"token": 1200, "pad_token": "<pad>", "password": "${DB_PASSWORD}", "session_id": BODY, "pass": True}
    assert mask_values(harmless) == harmless
    secrets = {"db_password_prod": 84721934, "a": {"apiKey": [BODY]}, "note": f"used ghp_{BODY}"}
    assert mask_values(secrets) == {"db_password_prod": PASSWORD, "a": {"apiKey": [API_KEY]}, "note": f"used {API_KEY}"}


@given(
    st.lists(st.sampled_from([*PASSWORD_PLACES, *KEY_PLACES, *LOOK_ALIKES, *KEYS, " ", "\n", "\x1b["]), max_size=5),
    st.sampled_from(["hunter2", BODY, API_KEY, ""]),
)
def test_masking_twice_changes_nothing_more(parts, secret):
    once = mask("".join(parts).replace("@@", secret))
    assert mask(once) == once


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "key=",
        'password="',
        "password is ",
        "cookie:a=",
        "sk-",
        "-eyJ1aaaaaaaaaaaa",
        "://a:@",
        " -p",
        "\x1b]",
        HEADER,
    ],
)
def test_time_grows_in_step_with_the_text(unit):
    def seconds(length):
        text = unit * (length // len(unit))
        return min(timeit.repeat(lambda: mask(text), timer=time.process_time, number=1, repeat=3))

    assert seconds(32_000) < 24 * seconds(4_000) + 0.02  # a square would take 64 times as long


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
