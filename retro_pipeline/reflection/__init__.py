"""Reads one session and says what it teaches: by its evidence alone, or with a model.

The classes in `__all__` are the Python API. They live in `retro_pipeline.api`, and are loaded on first use.
"""

from typing import TYPE_CHECKING

import retro_pipeline

if TYPE_CHECKING:
    from retro_pipeline import (
        MetacognitiveReflectionService,
        PatternRecognizer,
        ReflectionResult,
        ReflectionStore,
        ReflectionTrigger,
    )

__all__ = [
    "MetacognitiveReflectionService",
    "PatternRecognizer",
    "ReflectionResult",
    "ReflectionStore",
    "ReflectionTrigger",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(retro_pipeline, name)
