"""A YAML parser that refuses what is past the limits, also where aliases would only expand to that."""

from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import ScalarNode

from retro_pipeline.core import limits


def bounded_parser(kind: Literal["base", "safe"]) -> YAML:
    parser = YAML(typ=kind, pure=True)
    parser.Composer = _BoundedComposer
    return parser


class _BoundedComposer(Composer):
    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False  # the warning would quote the text, unmasked
        self._size = self._depth = self._deepest = 0
        self._extents: dict[int, tuple[int, int]] = {}  # of each finished node: its size and height, written out

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        size_before, deepest_before = self._size, self._deepest
        if self._depth > limits.DEEPEST_NESTING:
            raise ComposerError(problem=f"it is {limits.TOO_DEEP}", problem_mark=event.start_mark)
        self._deepest = self._depth
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, AliasEvent):
            # A node that is not finished holds this alias of itself, and so has no end.
            size, height = self._extents.get(id(node), (0, limits.DEEPEST_NESTING + 1))
            self._size, self._deepest = self._size + size, self._depth + height
            if self._deepest > limits.DEEPEST_NESTING:
                raise ComposerError(problem=f"its aliases are {limits.TOO_DEEP}", problem_mark=event.start_mark)
            if self._size > limits.YAML.size:
                raise ComposerError(problem=f"its aliases expand past {limits.YAML}", problem_mark=event.start_mark)
        else:
            self._size += 1 + (len(node.value) if isinstance(node, ScalarNode) else 0)
            self._extents[id(node)] = self._size - size_before, self._deepest - self._depth
        self._deepest = max(self._deepest, deepest_before)
        return node
