"""Operations on sequences that the standard library lacks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")


def grouped_by(items: Iterable[Item], attribute: str) -> defaultdict[Any, list[Item]]:
    """Groups the items by an attribute, keeping their order. A value that none has gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, attribute)].append(item)
    return groups
