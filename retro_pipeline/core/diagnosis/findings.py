"""Picks names out of a failed check's output, and exemptions out of an edit."""

import re
from collections import Counter
from functools import cache

from retro_pipeline.core.diagnosis.output_lines import plain_lines, searchable
from retro_pipeline.core.diagnosis.toolchains import line_pattern, names_of_kind, patterns

_MOST_NAMES, _MOST_EXEMPTIONS = 20, 100


def broken_rules(output: str) -> list[str]:
    """Returns the names of the lint rules in a linter's output, sorted."""
    return sorted(_names(output, "rule"))[:_MOST_NAMES]


def failed_tests(output: str) -> list[str]:
    """Returns the names of the tests that failed, in the order of the output."""
    return _names(output, "failed_test")[:_MOST_NAMES]


def first_line(output: str, *keys: str) -> str | None:
    """Returns the first line that a tool has under the first of these keys that has any."""
    text = "\n" + searchable(plain_lines(output))
    for key in keys:
        if found := line_pattern(names_of_kind(None), key).search(text):
            return text[found.start() + 1 :].partition("\n")[0]
    return None


def added_exemptions(old: str, new: str) -> list[str]:
    """Returns the comments that an edit adds to switch lint rules off, such as `//nolint:dupl`."""
    if not (found := _exemption().findall(new)):
        return []
    return list((Counter(found) - Counter(_exemption().findall(old))).elements())[:_MOST_EXEMPTIONS]


def _names(output: str, key: str) -> list[str]:
    matches = line_pattern(names_of_kind(None), key).finditer("\n" + searchable(plain_lines(output)))
    return list(dict.fromkeys(found[found.lastindex] for found in matches if found.lastindex))


@cache
def _exemption() -> re.Pattern[str]:
    return re.compile("|".join(patterns(names_of_kind(None), "exemption")))
