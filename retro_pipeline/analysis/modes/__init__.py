"""Names the failure mode of a text."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.records.modes import UNCLASSIFIED

_CUES = {
    "syntax_error": re.compile(r"syntax ?error|indentationerror"),
    "import_error": re.compile(r"importerror|no module named|cannot find module"),
    "type_error": re.compile(r"type ?error"),
    "timeout": re.compile(r"timed out"),
    "setup_failure": re.compile(r"command not found"),
}


def classify_modes(
    texts: Sequence[str], embed: Callable[[Sequence[str]], NDArray[np.float32]] | None = None
) -> list[str]:
    """One mode, or `unclassified`, for each text."""
    return [next((mode for mode, cue in _CUES.items() if cue.search(text.lower())), UNCLASSIFIED) for text in texts]
