"""All that a release offered is still there. Additions pass."""

import pytest

from retro_pipeline_tests.compatibility.releases import RELEASES
from retro_pipeline_tests.compatibility.surface import SECTIONS, breaks

SLOW = ("json_keys", "paths", "team_dagster_names", "mcp_tools")


@pytest.mark.parametrize(
    "section", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in SECTIONS]
)
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_nothing_is_lost(project, release, section):
    offered = release.surface()[section]
    assert offered
    found = breaks(offered, SECTIONS[section](project, release, offered))
    assert not found, "\n".join([f"Since {release.name}:", *found])


def test_the_first_release_is_among_those_checked():
    assert "2342c6d" in [release.name for release in RELEASES]


def takes(positional="a b", named="a b c", required="a", **more):
    return {"f": {"positional": positional.split(), "named": named.split(), "required": required.split(), **more}}


@pytest.mark.parametrize(
    ("now", "said"),
    [
        (takes("a b c", "a b c d", "") | {"g": None}, []),
        ({"g": None}, ["f is gone"]),
        ({"f": None}, ["f can no longer be called"]),
        (takes(positional="b a"), ["f took ['a', 'b'] by position, and now takes ['b', 'a']"]),
        (takes(named="a b d"), ["f no longer takes c"]),
        (takes(required="a c"), ["f now requires c"]),
        (takes(is_async=True), ["f is now async"]),
    ],
)
def test_a_break_is_named_and_an_addition_is_none(now, said):
    assert breaks(takes(), now) == said
