"""Valid YAML is read as it is, and repairs leave block scalars alone."""

import pytest
from ruamel.yaml import YAML

from retro_pipeline.sources.loose_yaml import read_yaml
from retro_pipeline.sources.policy_file import parse_policy

BLOCK = "## Steps\n\n#7 comes first  # really\nerror: a: b\n- “quoted”\nall:\n\tcc  -o x\n```sh\nmake\n```\n"


def indented(margin):
    return "".join(margin + line if line.strip() else line for line in BLOCK.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        f"a:\n  - insight: |\n{indented(' ' * 6)}    b: c\n",
        f"a:\n  - >+ # kept\n{indented(' ' * 4)}\n  - c\n",
        "a: \"one\n  #2 and\ttwo\"\nerror: null # none\ninsight: 'It: is' # so\n",
        "limit: 30m #for each of the workers\nquality: GREEN in all parts # or RED\n",
        "intent: {a: b}\ndescription: &same Pin the client version\nprevention: *same\n",
        "status: success # or partial\ninsight: Pin the client  # a comment\n  # and another\nb: [x, y] # z\n",
    ],
)
def test_valid_yaml_gives_what_the_parser_gives(text):
    assert read_yaml(text) == YAML(typ="safe", pure=True).load(text)


@pytest.mark.parametrize(
    "text",
    [
        f"```yaml\na:\n  - insight: |\n{indented(' ' * 6)}```\n",
        f"intent: Fix: it\na:\n  - insight: | # why\n{indented(' ' * 6)}",
        "a:\n\t- insight: |\n" + indented("\t\t\t"),
        "a:\n\xa0\xa0- insight: |\n" + indented("\xa0" * 6),
    ],
)
def test_a_repair_elsewhere_leaves_a_block_scalar_whole(text):
    assert read_yaml(text)["a"] == [{"insight": BLOCK}]


@pytest.mark.parametrize("other", ["", "intent: `x` needs: a repair\n"])
@pytest.mark.parametrize("lead", ["insight: ", "takeaway: ", ""])
@pytest.mark.parametrize(
    "sentence",
    [
        "Rerun it as in issue #9 first",
        "&str is not a String",
        "See #12",
        "Rerun it as in\n      #9, once",
        "`make` needs a: b: c",
    ],
)
def test_an_unquoted_sentence_loses_nothing(other, lead, sentence):
    (item,) = read_yaml(f"{other}a:\n  - {lead}{sentence}\n")["a"]
    assert (item[lead[:-2]] if lead else item) == " ".join(sentence.split())


def test_a_second_document_is_refused_and_a_closing_rule_is_none():
    assert read_yaml("---\na: “b”\n---\n") == {"a": "b"}
    with pytest.raises(ValueError, match="line 3: a second YAML document"):
        read_yaml("a: b\n---\na: c\n")


def test_the_policy_keeps_its_block_scalars(tmp_path):
    found = parse_policy(f"intent:\n  constraints:\n    - |\n{indented(' ' * 6)}", tmp_path)
    assert found.policy.intent.constraints[0].strip() == BLOCK.strip()
