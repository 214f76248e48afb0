"""The failure modes."""

import re
import unicodedata

UNCLASSIFIED = "unclassified"

MODE_GROUPS = {
    "understanding": ("misread_requirements", "missed_edge_case", "wrong_scope"),
    "implementation": ("syntax_error", "type_error", "logic_error", "import_error"),
    "environment": ("test_flakiness", "setup_failure", "timeout"),
    "process": ("premature_commit", "incomplete_fix", "regression"),
    "agent": ("tool_misuse", "context_exhaustion"),
}
MODES = tuple(mode for group in MODE_GROUPS.values() for mode in group)


def snake_case(name: str) -> str:
    """Converts a name to snake case: `Missed Edge Case` and `missedEdgeCase` both give `missed_edge_case`."""
    plain = unicodedata.normalize("NFKC", name)
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", plain)).strip("_").lower()


def standard_mode(stated: str) -> str:
    """Returns the standard spelling of a failure mode. A mode of the author's own making is kept."""
    name = snake_case(stated)
    squeezed = name.replace("_", "").removesuffix("s")
    return next((mode for mode in MODES if mode.replace("_", "").removesuffix("s") == squeezed), name)
