"""Checks of written rules, and the one evaluator that serves both the history and the hooks."""

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Any

    # Plain data, as `definition.validated` returns it: a shape, and that shape's lists of texts.
    Check = dict[str, Any]
